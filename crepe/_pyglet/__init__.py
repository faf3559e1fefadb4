"""The window, device input and the OpenGL renderer. The only package that imports pyglet."""
