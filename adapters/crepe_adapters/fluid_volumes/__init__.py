"""Fluid volumes (area effectors) of wind and water, and wings that generate lift in them."""
