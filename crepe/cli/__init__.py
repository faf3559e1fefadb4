"""The `crepe` command."""
