"""Joints: the base class, the joint types, and the manager of their constraints."""
