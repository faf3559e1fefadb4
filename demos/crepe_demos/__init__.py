"""Small example games, one per module. Run them with `crepe-demo`."""
