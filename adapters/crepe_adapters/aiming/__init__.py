"""Ballistic aiming: launch solvers, obstacle-aware trajectory search and trajectory previews."""
