"""Benchmarks of crepe against baselines on the same workloads. Run `python -m benchmarks`."""
