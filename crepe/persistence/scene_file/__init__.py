"""Scene files: a running game, stored as its components' fields. See docs/scene-files.md."""
