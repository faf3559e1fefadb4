"""Keyboard, mouse and gamepad input: control names, events, action bindings and state."""
