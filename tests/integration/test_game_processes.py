"""A complete game in a separate process: determinism in workers, leaks and imports."""

import json
import sys

import numpy as np
import pytest


@pytest.fixture
def run_with_benchmarks(run_python, request):
    """Return a `run_python` whose programs can import the `benchmarks` package."""
    return lambda code: run_python(code, PYTHONPATH=str(request.config.rootpath))


def test_worker_processes_compute_the_same_state_as_the_main_process(run_with_benchmarks):
    output = run_with_benchmarks(
        """
        import json, multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        import crepe
        from benchmarks.stress_game import build_level

        def simulate_level(seed):
            scene = crepe.Scene(seed=seed)
            build_level(scene)
            scene.step(200)
            return scene.state_hash()

        if __name__ == "__main__":
            results = [list(map(simulate_level, range(3)))]
            for method in {"fork", "spawn"} & set(multiprocessing.get_all_start_methods()):
                with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
                    results.append(list(pool.map(simulate_level, range(3))))
            print(json.dumps(results))
        """
    )
    expected_hashes, *worker_hashes = json.loads(output)
    start_method_count = 1 if sys.platform == "win32" else 2  # Windows has no fork
    assert worker_hashes == [expected_hashes] * start_method_count
    assert len(set(expected_hashes)) == 3


def test_switching_levels_leaks_no_objects(run_with_benchmarks):
    """The `hour` benchmark plays the same game for longer, and measures bytes."""
    output = run_with_benchmarks(
        """
        import gc
        import crepe
        from benchmarks.stress_game import run_levels

        def count_engine_objects():
            gc.collect()
            types = crepe.GameObject, crepe.Component, crepe.Subscription, crepe.Tween
            return sum(issubclass(type(instance), types) for instance in gc.get_objects())

        print(run_levels(8, count_engine_objects))
        """
    )
    # The maximum counts over the first four levels, and over the last four.
    early_counts, late_counts = np.reshape(json.loads(output), (2, 4, 2)).max(axis=1)
    early_engine_objects, early_gl_objects = early_counts
    late_engine_objects, late_gl_objects = late_counts
    assert late_engine_objects <= 1.2 * early_engine_objects
    assert late_gl_objects == early_gl_objects > 0


def test_stepping_a_game_imports_no_modules(run_with_benchmarks):
    """An import takes most of a frame."""
    output = run_with_benchmarks(
        """
        import sys
        import crepe
        from benchmarks.stress_game import build_level

        scene = crepe.Scene()
        build_level(scene)
        initial_modules = set(sys.modules)
        scene.step(200)
        print(set(sys.modules) - initial_modules)
        """
    )
    assert output.strip() == "set()"
