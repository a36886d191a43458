"""Settings: one module per section. Nothing here imports Numba."""
