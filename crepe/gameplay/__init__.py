"""Ready-made gameplay components: the character controller, steering, tweens and debug tools."""
