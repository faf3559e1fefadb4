"""Stops a game's own code from running, while the engine's continues.

It changes only state that a snapshot covers, so a restore undoes it.
"""

import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

from crepe.core.attributes import cache_by_class, is_built_in
from crepe.core.callbacks import is_built_in_callback
from crepe.core.component import Component
from crepe.core.context import Context


@cache_by_class
def _find_overridden_methods(cls: type) -> dict[str, Callable[..., object]]:
    """Return crepe's implementation of each public method that a game's class `cls` overrides."""
    methods = {
        name: method
        for base in reversed(cls.__mro__)
        if is_built_in(base)
        for name, method in vars(base).items()
        if inspect.isfunction(method) and not name.startswith("_")
    }
    return {name: method for name, method in methods.items() if getattr(cls, name) is not method}


def mask_overrides(component: Component) -> None:
    """Hide the overrides of a game's subclass, behind instance attributes."""
    for name, method in _find_overridden_methods(type(component)).items():
        vars(component)[name] = types.MethodType(method, component)


def unmask_overrides(component: Component) -> None:
    for name in _find_overridden_methods(type(component)):
        vars(component).pop(name, None)


def _get_built_in_callback(callback: Any) -> Any:
    """Return `callback` if it is crepe's, or crepe's method if it overrides one, or else None."""
    if isinstance(callback, functools.partial):
        function = _get_built_in_callback(callback.func)
        return function and functools.partial(function, *callback.args, **callback.keywords)
    if isinstance(callback, types.MethodType) and isinstance(callback.__self__, Component):
        callback = vars(callback.__self__).get(callback.__name__, callback)
    return callback if is_built_in_callback(callback) else None


def disable_game_code(context: Context) -> None:
    """Disable the game's existing hooks, systems, handlers and timers."""
    context.runs_game_code = False
    context.schedule.disable_game_jobs()
    for node in (*context.registry.nodes, *context.registry.destroyed_nodes):
        for state in node.component_states:
            mask_overrides(state.component)
    for subscriber in context.events.get_all_subscribers():
        if (handler := _get_built_in_callback(subscriber.handler)) is None:
            subscriber.cancel()
        else:
            subscriber.handler = handler
    for _, call in context.timers.get_agenda():
        call.callback = _get_built_in_callback(call.callback)
