"""pymunk's Python objects for crepe's bodies and shapes.

They cost more time and memory than all the rest of an object, so they are created only once a game
requests one. From then on every body and shape has one, as pymunk's queries and callbacks expect.

pymunk's constructors would allocate a new struct, so this module fills in the attributes that they
would set. Check it when upgrading pymunk.
"""

import weakref
from collections.abc import Iterable
from typing import Any

import pymunk

from crepe.physics.chipmunk import shapes
from crepe.physics.chipmunk.bindings import Memory, ffi, lib
from crepe.physics.chipmunk.body import ChipmunkBody
from crepe.physics.chipmunk.shapes import Shape
from crepe.physics.chipmunk.space import Space, get_space_pointer


def _get_shape_index(body: pymunk.Body) -> dict[pymunk.Shape, None]:
    return body._shapes  # noqa: SLF001 - pymunk's public view of it is read-only


class WrapperCache:
    def __init__(self, space: Space) -> None:
        self.is_enabled = False
        """Whether every body and shape must have a wrapper."""
        self._space = space
        self._shapes_by_address: dict[int, pymunk.Shape] = {}

    def wrap_body(self, body: ChipmunkBody) -> pymunk.Body:
        if body.wrapper is None:
            wrapper, handle = self._create_wrapper(pymunk.Body, body.memory)
            constraints = weakref.WeakKeyDictionary[pymunk.Constraint, None]()
            vars(wrapper).update(_body=body.pointer, _shapes={}, _constraints=constraints)
            lib.cpBodySetUserData(body.pointer, handle)
            # One statement, so that an interrupt cannot leave an unlisted wrapper.
            self._space.get_wrapper_index(wrapper)[wrapper], body.wrapper = None, wrapper
        return body.wrapper

    def wrap_shape(self, shape: Shape, body: ChipmunkBody) -> pymunk.Shape:
        address = shapes.get_shape_address(shape)
        if address not in self._shapes_by_address:
            wrapper_type = pymunk.Circle if shapes.is_circle(shape) else pymunk.Poly
            wrapper, handle = self._create_wrapper(wrapper_type, shape)
            pointer = shapes.get_shape_pointer(shape)
            body_wrapper = self.wrap_body(body)
            vars(wrapper).update(_shape=pointer, _body=body_wrapper)
            lib.cpShapeSetUserData(pointer, handle)
            _get_shape_index(body_wrapper)[wrapper] = None
            listed_shapes = self._space.get_wrapper_index(wrapper)
            listed_shapes[wrapper], self._shapes_by_address[address] = None, wrapper  # as above
        return self._shapes_by_address[address]

    def _create_wrapper(self, wrapper_type: type, memory: Memory) -> tuple[Any, Any]:
        """Return the wrapper, and the handle by which pymunk's callbacks find it."""
        wrapper: Any = object.__new__(wrapper_type)
        handle = ffi.new_handle(wrapper)
        vars(wrapper).update(_memory=memory, _handle=handle, _space=weakref.ref(self._space))
        return wrapper, handle

    def count_foreign_items(self, bodies: Iterable[ChipmunkBody]) -> int:
        """Return how many bodies, shapes and constraints the game has added through pymunk."""
        engine_items: set[object] = set(self._shapes_by_address.values())
        engine_items.update(item for body in bodies for item in (body.wrapper, body.axis_lock))
        space = self._space
        return len({*space.bodies, *space.shapes, *space.constraints} - engine_items)

    def remove_shape(self, shape: Shape) -> None:
        """The game may have removed it from the space already, through pymunk."""
        pointer = shapes.get_shape_pointer(shape)
        if lib.cpShapeGetSpace(pointer):
            lib.cpSpaceRemoveShape(get_space_pointer(self._space), pointer)
        if not self._shapes_by_address:
            return
        address = shapes.get_shape_address(shape)
        if wrapper := self._shapes_by_address.get(address):
            self._space.get_wrapper_index(wrapper).pop(wrapper, None)
            if wrapper.body is not None:
                _get_shape_index(wrapper.body).pop(wrapper, None)
            lib.cpShapeSetBody(pointer, ffi.NULL)
            vars(wrapper).update(_space=None, _body=None)
            del self._shapes_by_address[address]

    def remove_body(self, body: ChipmunkBody) -> None:
        if (wrapper := body.wrapper) is not None:
            # Shapes that the game added itself would keep colliding.
            self._space.remove(*(shape for shape in wrapper.shapes if shape in self._space.shapes))
            self._space.get_wrapper_index(wrapper).pop(wrapper, None)
            vars(wrapper).update(_space=None)
        body.remove_from_space(self._space)

    def remove_constraints(self, body: ChipmunkBody) -> None:
        """Remove the pymunk constraints of `body`: its axis lock, and those that the game added."""
        if body.wrapper is not None:
            constraints = body.wrapper.constraints
            self._space.remove(*(item for item in constraints if item in self._space.constraints))
