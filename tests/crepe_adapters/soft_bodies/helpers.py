"""Outlines for the tests of soft bodies."""

L_SHAPE = [(0, 0), (1.6, 0), (1.6, 0.6), (0.6, 0.6), (0.6, 1.4), (0, 1.4)]
