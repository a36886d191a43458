"""The CPU back end: vector kernels compiled by Numba."""
