"""User interface widgets."""
