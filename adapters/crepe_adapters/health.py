"""Hit points, and the single code path through which arrows, bullets and blasts apply damage."""

from dataclasses import dataclass
from typing import ClassVar

from crepe import Component, GameObject, SavedField, Setting, Vec2, VecLike, check
from crepe.vec import from_complex


@dataclass(frozen=True, slots=True)
class _DamageEvent:
    object: GameObject
    """The object that has the Health, which may be an ancestor of the object that was hit."""
    amount: float
    """The hit points that were subtracted: the damage, clamped to those that remained."""
    by: GameObject | None
    """The instigator, if any. It may have been destroyed."""
    point: Vec2 | None
    """The point of impact in world coordinates, if any."""
    cause: str
    """The damage type: "arrow", "bullet", "blast", or the `cause` that was passed to `hurt`."""


class Damaged(_DamageEvent):
    """The event that is emitted when an object's Health decreases."""

    __slots__ = ()


class Died(_DamageEvent):
    """The event that follows the Damaged that took Health to 0, before the object is destroyed."""

    __slots__ = ()


class DeathHandler(Component):
    """Internal: a component that handles its object's death, in place of its destruction."""

    explodes_on_death: ClassVar[bool] = False
    """Whether `on_death` leads to a detonation."""

    def on_death(self, by: GameObject | None) -> None:
        """Called when the object's Health reaches 0, with the instigator `by`."""

    def accumulate_impulse(self, impulse: Vec2) -> None:
        """Called before a blast kills the object, with the blast's `impulse` on it."""


class Health(Component):
    """Hit points, initially `maximum`, for its object and for descendants that have no Health.

    When `value` reaches 0 the object is destroyed at the end of the step, unless `keep` is set or
    it has been healed by then. Raises ValueError unless `maximum` is positive.
    """

    unique = True
    keep = Setting(check.flag, False)
    """Whether the object stays in the scene when `value` reaches 0."""

    saved_fields: ClassVar[tuple[SavedField, ...]] = (
        SavedField("maximum", check.positive),
        SavedField("value", check.non_negative),
    )
    saved_methods = ("_destroy_owner_if_dead",)

    def __init__(self, maximum: float = 100.0, *, keep: bool = False) -> None:
        self._maximum = self._value = check.positive("maximum", maximum)
        self.keep = keep

    @property
    def maximum(self) -> float:
        """The upper limit of `value`. Assigning it clamps `value`, and emits no event."""
        return self._maximum

    @maximum.setter
    def maximum(self, maximum: float) -> None:
        self._maximum = check.positive("maximum", maximum)
        self._value = min(self._value, self._maximum)

    @property
    def value(self) -> float:
        """The hit points, clamped to 0 to `maximum`. A decrease is damage, of cause "script"."""
        return self._value

    @value.setter
    def value(self, value: float) -> None:
        value = min(max(check.number("value", value), 0.0), self._maximum)
        if self.active and value < self._value:
            self.apply_damage(self._value - value, None, None, "script")
        else:
            self._value = value

    @property
    def dead(self) -> bool:
        """Whether `value` is 0."""
        return self.value <= 0

    def heal(self, amount: float) -> None:
        """Add `amount` to `value`, up to `maximum`. Raises ValueError if `amount` is negative."""
        self.value += check.non_negative("amount", amount)

    def apply_damage(
        self, amount: float, by: GameObject | None, point: complex | None, cause: str
    ) -> float:
        """Internal: `hurt` without validation. Return the hit points subtracted."""
        if not (amount := min(amount, self._value)):
            return 0.0
        scene = self.scene
        has_subscribers = scene.hears(Damaged)  # first, since it raises in the wrong thread
        self._value -= amount
        has_died = not self._value
        if has_died or has_subscribers:
            owner = self.owner
            impact_point = None if point is None else from_complex(point)
            with scene.holding_events():
                scene.emit(Damaged(owner, amount, by, impact_point, cause))
                if has_died:
                    scene.emit(Died(owner, amount, by, impact_point, cause))
                    self._handle_death(by)
        return amount

    def on_enable(self) -> None:
        if self.dead:
            self._handle_death(None)

    def _handle_death(self, by: GameObject | None) -> None:
        handlers = [handler for handler in self.owner.get_all(DeathHandler) if handler.active]
        for handler in handlers:
            handler.on_death(by)
        if not handlers:
            self.scene.after(0, self._destroy_owner_if_dead)

    def _destroy_owner_if_dead(self) -> None:
        if self.active and self.dead and not self.keep:
            self.owner.destroy()


def find_health(obj: GameObject | None) -> Health | None:
    """Return the active Health of `obj`, or of its nearest ancestor that has one."""
    while obj is not None and obj.alive:
        health = obj.get(Health)
        if health is not None and health.active:
            return health
        obj = obj.parent
    return None


def hurt(
    obj: GameObject,
    amount: float,
    *,
    by: GameObject | None = None,
    point: VecLike | None = None,
    cause: str = "script",
) -> float:
    """Apply `amount` of damage to the Health of `obj`, or of its nearest ancestor that has one.

    The instigator `by`, the world `point` and `cause` are passed on to Damaged and Died. Returns
    the hit points subtracted, which is 0 if there is no Health or it is already 0. Raises
    ValueError if `amount` is negative.
    """
    amount = check.non_negative("amount", amount)
    cause = check.text("cause", cause)
    impact_point = None if point is None else complex(*check.vector("point", point))
    if by is not None:
        check.instance("by", by, GameObject)
    health = find_health(check.instance("obj", obj, GameObject))
    return health.apply_damage(amount, by, impact_point, cause) if health else 0.0
