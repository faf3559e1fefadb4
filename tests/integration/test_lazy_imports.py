"""Heavy dependencies are imported on first use."""


def test_import_loads_neither_pyglet_nor_numba(run_python):
    code = "import sys, crepe, crepe_adapters; print({'pyglet', 'numba'} & set(sys.modules))"
    assert run_python(code) == "set()\n"
