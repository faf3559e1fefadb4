"""`save_scene` and `load_scene`."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import shapely.errors

from crepe import check
from crepe.core.context import get_context
from crepe.core.garbage_collection import pause_garbage_collection
from crepe.core.guard import call_all
from crepe.errors import SaveError
from crepe.files import PathLike, save_overlay, validate_output_path
from crepe.persistence.scene_file.archive import Archive, read_archive, write_archive
from crepe.persistence.scene_file.reader import SceneReader, prepare_for_build
from crepe.persistence.scene_file.type_names import TypeResolver
from crepe.persistence.scene_file.writer import SceneWriter
from crepe.physics.world import get_world
from crepe.scene import Scene, get_snapshot_manager

_CONTENT_ERRORS = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError),
    *(AssertionError, shapely.errors.ShapelyError),
)


def save_scene(scene: Scene, path: PathLike) -> None:
    """Write the running game in `scene` to the file `path`, atomically. A script may call it.

    Raises SnapshotError, which names the object and the attribute, for a value that cannot be
    stored, and OSError if the file cannot be written. An earlier file is then unchanged. Raises
    RuntimeError inside `on_enable`, `on_destroy` or another lifecycle hook.
    """
    context = get_context(scene)
    validate_output_path(path)
    context.guard.check_thread()
    if context.guard.is_in_operation or get_world(context).space.is_locked:
        raise RuntimeError(
            "a scene cannot be saved in a lifecycle hook or a pymunk callback; "
            "use `scene.after(0, ...)`"
        )
    with context.guard.lock, pause_garbage_collection():
        write_archive(path, SceneWriter(scene).create_archive())


def load_scene(
    path: PathLike,
    build: Callable[[Scene], object],
    types: Iterable[Any] = (),
    *,
    into: Scene | None = None,
) -> Scene:
    """Create a Scene, call `build(scene)`, apply the file `path` to it, and return it.

    `build` is the function that built the level that was saved. `types` lists the game's classes,
    and any of its functions, that the file may name. With `into`, that scene is switched to the
    saved game instead, as by `Scene.switch`. Raises SaveError if the file is damaged, is newer, or
    names what is not in `types`, and OSError if it cannot be opened. `into` is then unchanged.
    """
    check.callback("build", build)
    resolver = TypeResolver(types)
    if into is not None:
        check.instance("into", into, Scene)
    with pause_garbage_collection():
        archive = read_archive(path)
    with _report_content_errors(path):
        for name in archive.document["types"]:
            resolver.find_definition(name)  # it imports adapters, whose kernels the Scene loads
        scene = Scene(**archive.document["scene"]["options"])
    apply_file = functools.partial(_apply_archive, path, archive, resolver, build)
    if into is None:
        apply_file(scene)
        return scene
    if scene.rate != into.rate:
        raise SaveError(f"{path} has the rate {scene.rate:g}, but `into` has {into.rate:g}")
    with save_overlay.set(dict(save_overlay.get() or {})):
        apply_file(scene, is_trial=True)
    _switch_atomically(into, apply_file)
    return into


def _switch_atomically(scene: Scene, build: Callable[[Scene], object]) -> None:
    """A `build` that depends on globals can pass the trial, and then fail."""
    manager = get_snapshot_manager(scene)
    state = manager.capture_state(is_strict=False) if manager.can_restore_now else None
    try:
        scene.switch(build)
    except SaveError:
        if state is not None:
            manager.restore_state(state)
        raise


def _apply_archive(
    path: PathLike,
    archive: Archive,
    resolver: TypeResolver,
    build: Callable[[Scene], object],
    scene: Scene,
    *,
    is_trial: bool = False,
) -> None:
    """A trial shows that the file can be applied, before a running game is given up for it."""
    with get_snapshot_manager(scene).mute_sound():
        with _report_content_errors(path), pause_garbage_collection():
            carried_nodes = prepare_for_build(scene, archive, resolver)
        build(scene)
        with _report_content_errors(path), pause_garbage_collection():
            reader = SceneReader(scene, archive, resolver, build, carried_nodes)
            components = reader.apply_document()
    if not is_trial:
        call_all([component.on_load for component in components if component.attached])


@contextlib.contextmanager
def _report_content_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise SaveError(f"cannot load the scene file {path}: it has no {error}") from error
    except _CONTENT_ERRORS as error:
        raise SaveError(f"cannot load the scene file {path}: {error}") from error
