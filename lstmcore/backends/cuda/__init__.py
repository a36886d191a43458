"""The back end for NVIDIA GPUs: kernels compiled by numba-cuda. It trains, and only that."""
