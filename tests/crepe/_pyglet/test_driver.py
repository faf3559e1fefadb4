"""The choice between the windowed and the headless OpenGL backend."""

import sys

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="DISPLAY and EGL are for Linux")


@linux_only
def test_run_raises_with_no_display_and_after_a_headless_screenshot(run_python):
    code = """
        import os
        import crepe

        def print_run_error():
            try:
                crepe.run(crepe.Scene.quit)
            except crepe.DisplayError as error:
                print(error)

        print_run_error()
        crepe.screenshot(crepe.Scene(), (8, 8))
        os.environ["DISPLAY"] = "unused"
        print_run_error()
    """
    no_display, headless = run_python(code, DISPLAY="").splitlines()
    assert "no display" in no_display
    assert "started in headless mode" in headless
