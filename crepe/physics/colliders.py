"""The collider components. One with no Rigidbody on its object or an ancestor is static."""

import cmath
from typing import TYPE_CHECKING, Any, ClassVar, TypedDict, Unpack

import shapely
from shapely.geometry.base import BaseGeometry

from crepe import check
from crepe.core.attributes import UnsupportedAttribute, reject_keywords
from crepe.core.component import Component
from crepe.core.context import Context
from crepe.core.guard import exclusive
from crepe.core.saved_fields import SavedField
from crepe.core.setting import Setting
from crepe.geometry import polygons
from crepe.geometry.polygons import MAX_POINTS, MAX_SIZE, MIN_SIZE, Geometry, Ring
from crepe.materials import DEFAULT, Material
from crepe.physics.elevation import check_elevation_range
from crepe.physics.fixture import Fixture
from crepe.physics.rigidbody import Rigidbody
from crepe.physics.world import get_world
from crepe.vec import PointsLike, Vec2, VecLike, from_complex

if TYPE_CHECKING:
    import pymunk

_ZERO = Vec2(0.0, 0.0)
_MATERIAL_KEYWORDS = ("density", "friction", "bounce", "strength")


class ColliderOptions(TypedDict, total=False):
    """The keywords that every collider takes. Each is an attribute of Collider."""

    material: Material
    sensor: bool
    one_way: bool
    layer: str
    group: int
    surface_velocity: VecLike
    elevation: tuple[float, float] | None


def _check_material(name: str, value: Any) -> Material:
    return check.instance(name, value, Material)


def _check_group(name: str, value: Any) -> int:
    return check.whole(name, value, 0, 2**62)


def _check_size(name: str, value: Any) -> float:
    return check.number(name, value, MIN_SIZE, MAX_SIZE)


def _check_offset(value: VecLike) -> complex:
    return 0j if value is _ZERO else complex(*check.pair("offset", value))


def _check_vertices(points: PointsLike, min_count: int, offset: VecLike) -> Ring:
    vertices = check.points("points", points)
    if not min_count <= len(vertices) <= MAX_POINTS:
        raise ValueError(
            f"points must number from {min_count} to {MAX_POINTS:,}, not {len(vertices):,}"
        )
    translation = _check_offset(offset)
    return tuple([complex(x, y) + translation for x, y in vertices.tolist()])


class Collider(Component):
    """A collision shape in its object's frame. To change the `shape`, replace the collider.

    Every collider takes its attributes `material`, `sensor`, `one_way`, `layer`, `group`,
    `surface_velocity` and `elevation` as keywords.
    """

    material = Setting(_check_material, DEFAULT)
    """Its density, friction, restitution and strength."""
    sensor = Setting(check.flag, False)
    """A sensor (a trigger) reports what overlaps it. It blocks nothing and has no mass."""
    one_way = Setting(check.flag, False)
    """A one-way platform: bodies land on its object's +Y side, and pass through from any other."""
    group = Setting(_check_group, 0)
    """Colliders with the same non-zero group do not collide. An object's `serial` is suitable."""
    elevation = Setting(check.optional(check_elevation_range), None)
    """Top-down: `(low, high)` in metres, above its body's `elevation`. None is unbounded."""
    friction = bounce = elasticity = density = UnsupportedAttribute("material = Material(...)")
    is_trigger = UnsupportedAttribute("sensor")

    _state_type = Fixture
    _engine_state: Fixture
    _layer = "default"
    _surface_velocity = _ZERO

    saved_fields: ClassVar[tuple[SavedField, ...]] = (
        SavedField("geometry", check.of_type(Geometry), "geometry"),
        SavedField("layer", check.text, default="default"),
        SavedField("surface_velocity", check.vector, default=_ZERO),
    )

    def __init__(self, shape: Geometry, **options: Unpack[ColliderOptions]) -> None:
        self.geometry = shape
        """Internal: its convex parts and its outline."""
        for name, value in options.items():
            if name in _MATERIAL_KEYWORDS:
                hint = f"pass material=Material({name}=...)"
                raise TypeError(f"{type(self).__name__} takes no keyword {name!r}; {hint}")
            if name not in ColliderOptions.__optional_keys__:
                reject_keywords(type(self), [name], ColliderOptions.__optional_keys__)
            setattr(self, name, value)

    @property
    def layer(self) -> str:
        """The name of its collision layer. All collide until `Scene.set_collides` says not."""
        return self._layer

    @layer.setter
    def layer(self, name: str) -> None:
        self._require_alive()
        check.text("layer", name)
        if self.attached:
            get_world(self._engine_context).layers.register_layer(name)
        self._layer = name
        if self.active:
            self.on_change()

    @property
    def surface_velocity(self) -> Vec2:
        """A conveyor's velocity, in m/s in the world's frame. Only its tangential part acts."""
        return self._surface_velocity

    @surface_velocity.setter
    @exclusive
    def surface_velocity(self, value: VecLike) -> None:
        self._require_alive()
        self._surface_velocity = check.vector("surface_velocity", value)
        if self.active:
            get_world(self._engine_context).shapes.sync_surface_velocity(self._engine_state)
            self.on_change()

    @property
    def area(self) -> float:
        """Its area, in m²."""
        return sum(part.area for part in self.geometry.parts)

    def outline(self) -> BaseGeometry:
        """Return it as Shapely polygons in its object's frame. Round shapes keep their area."""
        return polygons.to_region(self.geometry)

    @property
    def body(self) -> Rigidbody | None:
        """The Rigidbody that it moves with: its own object's or the nearest ancestor's."""
        self._require_alive()
        body = self._engine_state.body
        return body.rigidbody.component if body and body.rigidbody else None

    @property
    def pymunk(self) -> list[pymunk.Shape]:
        """Its convex shapes, for what crepe lacks. See docs/physics.md for the rules."""
        self._require_alive()
        world = get_world(self._engine_context)
        world.expose_space()
        return [world.wrap_shape(row) for row in self._engine_state.shape_rows]

    def _check_attachment(self, context: Context, node_components: tuple[Component, ...]) -> None:
        if self._layer != "default":
            get_world(context).layers.register_layer(self._layer)

    def on_enable(self) -> None:
        fixture = self._engine_state
        world = get_world(fixture.node.context)
        world.attach_fixture(fixture)
        world.colliders_changed.emit(fixture.node)

    def on_disable(self) -> None:
        fixture = self._engine_state
        world = get_world(fixture.node.context)
        world.detach_fixture(fixture)
        world.colliders_changed.emit(fixture.node)

    def on_change(self) -> None:
        get_world(self._engine_context).update_fixture(self._engine_state)


class BoxCollider(Collider):
    """A rectangle of `width` by `height` metres, centred on `offset` in its object's frame.

    `angle` rotates it about its centre, in radians.
    """

    saved_fields = (SavedField("size", check.tuple_of(_check_size, _check_size)),)

    def __init__(
        self,
        width: float,
        height: float,
        *,
        offset: VecLike = _ZERO,
        angle: float = 0.0,
        **options: Unpack[ColliderOptions],
    ) -> None:
        width = check.number("width", width, MIN_SIZE, MAX_SIZE)
        height = check.number("height", height, MIN_SIZE, MAX_SIZE)
        self._size = width, height
        box = polygons.create_box(
            width, height, _check_offset(offset), check.number("angle", angle)
        )
        super().__init__(box, **options)

    @property
    def width(self) -> float:
        """Metres, before any rotation."""
        width, _ = self._size
        return width

    @property
    def height(self) -> float:
        """Metres, before any rotation."""
        _, height = self._size
        return height


class CircleCollider(Collider):
    """A circle of `radius` metres, centred on `offset` in its object's frame."""

    def __init__(
        self, radius: float, *, offset: VecLike = _ZERO, **options: Unpack[ColliderOptions]
    ) -> None:
        centre = _check_offset(offset)
        super().__init__(
            polygons.create_capsule(centre, centre, _check_size("radius", radius)), **options
        )

    @property
    def radius(self) -> float:
        """Metres."""
        return self.geometry.parts[0].radius


class CapsuleCollider(Collider):
    """Two half circles of `radius` metres, whose centres are `length` metres apart.

    It is centred on `offset` in its object's frame, and lies at `angle` radians from the X axis.
    """

    def __init__(
        self,
        length: float,
        radius: float,
        *,
        offset: VecLike = _ZERO,
        angle: float = 0.0,
        **options: Unpack[ColliderOptions],
    ) -> None:
        length = check.number("length", length, 0, MAX_SIZE)
        half_axis = cmath.rect(length / 2 if length > 1e-9 else 0.0, check.number("angle", angle))
        centre = _check_offset(offset)
        radius = _check_size("radius", radius)
        super().__init__(
            polygons.create_capsule(centre - half_axis, centre + half_axis, radius), **options
        )

    @property
    def length(self) -> float:
        """Metres between the centres of its two ends."""
        ends = self.geometry.parts[0].points
        return abs(ends[-1] - ends[0])

    @property
    def radius(self) -> float:
        """Metres."""
        return self.geometry.parts[0].radius


class PolygonCollider(Collider):
    """A solid polygon, convex or concave, with either winding. A Shapely polygon may have holes.

    `points` are in metres in its object's frame, translated by `offset`. Raises ValueError if the
    outline intersects itself or has no area.
    """

    def __init__(
        self,
        points: PointsLike | shapely.Polygon,
        *,
        offset: VecLike = _ZERO,
        **options: Unpack[ColliderOptions],
    ) -> None:
        if isinstance(points, shapely.Polygon):
            check.number(
                "the area of points", polygons.check_region("points", points).area, MIN_SIZE**2
            )
            translation = check.pair("offset", offset)
            geometry = polygons.from_shapely(shapely.transform(points, lambda xy: xy + translation))
        else:
            geometry = polygons.create_polygon(_check_vertices(points, 3, offset))
        super().__init__(geometry, **options)

    @property
    def points(self) -> list[Vec2]:
        """The vertices of its outline, counter-clockwise in its object's frame."""
        return [from_complex(point) for point in self.geometry.rings[0]]


class ChainCollider(Collider):
    """A polyline that is solid from both sides, and `2 * radius` metres thick.

    `points` are in metres in its object's frame, translated by `offset`. `loop` closes it.
    """

    def __init__(
        self,
        points: PointsLike,
        radius: float = 0.02,
        *,
        loop: bool = False,
        offset: VecLike = _ZERO,
        **options: Unpack[ColliderOptions],
    ) -> None:
        vertices = _check_vertices(points, 2, offset)
        chain = polygons.create_chain(
            vertices, _check_size("radius", radius), check.flag("loop", loop)
        )
        super().__init__(chain, **options)
