"""Objects, components, events, timers and the schedule. It imports no higher layer."""
