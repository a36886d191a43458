"""Measurements beside the peers. `python -m benchmarks` prints the tables of docs/benchmarks.md."""
