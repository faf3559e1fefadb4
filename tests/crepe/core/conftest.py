import signal

import pytest


@pytest.fixture
def default_interrupt_handler():
    """Install Python's SIGINT handler, since a process started in the background has none."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)
