"""Destructible terrain, and objects that shatter."""
