"""The base class of work that is done for a whole scene at once."""

from typing import TYPE_CHECKING, Any, ClassVar

from crepe.core.attributes import StrictAttributes, Uncopyable, check_overrides
from crepe.core.saved_fields import SavedField
from crepe.core.schedule import Stage
from crepe.table import Records

if TYPE_CHECKING:
    from crepe.scene import Scene


class System(StrictAttributes, Uncopyable):
    """Work that is done for a whole `scene` at once. `scene.system(Class)` returns the instance."""

    stage: ClassVar[Stage] = Stage.SCRIPTS
    """The stage in which `run` is called."""
    order: ClassVar[int] = 0
    """The draw order of its `marks`, as `Drawable.order`."""
    transient_attributes: ClassVar[tuple[str, ...]] = ()
    """The names of attributes that a restore leaves alone, and that scene files omit."""
    shallow_attributes: ClassVar[tuple[str, ...]] = ()
    """The names of attributes of which a snapshot keeps the reference, but not the contents."""
    saved_fields: ClassVar[tuple[SavedField, ...]] = ()
    """Internal: what a scene file stores for a built-in class."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        check_overrides(cls)

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        """The scene that it belongs to."""

    def run(self, dt: float) -> None:
        """Called in its `stage`. `dt` is the duration of the step or of the frame, in seconds."""

    def on_switch(self) -> None:
        """Called by `Scene.switch`, to discard any state that belongs to no object."""

    def marks(self) -> Records | None:
        """Return draw primitives in the world's frame, or None. It is called for every frame."""
        return None

    def hash_state(self) -> object:
        """Return bytes, or values whose `repr` is added to `Scene.state_hash`, or None."""
        return None


class HostSystem(System):
    """Internal: a system that serves the player's devices, and so outlasts a restore."""

    def sync_after_restore(self) -> None:
        """Internal: make its own state agree with that of the scene."""
