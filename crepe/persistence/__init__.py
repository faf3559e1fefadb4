"""Data that outlasts a run: the key-value store, and replays."""
