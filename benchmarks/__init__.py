"""Benchmarks against peers. Run `python -m benchmarks` from the top of the repository."""
