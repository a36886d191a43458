"""The vector width of the processor that Numba compiles for."""

import platform

import numba
from numba.core.codegen import get_host_cpu_features

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


def _lanes() -> int:
    chosen = numba.config.CPU_FEATURES
    features = (get_host_cpu_features() if chosen is None else chosen).split(",")
    if "+avx512f" in features:
        return 16
    # NEON has 32 registers of four lanes, so there a vector is a pair of them.
    return 8 if "+avx" in features or platform.machine().lower() in ("aarch64", "arm64") else 4


LANES = _lanes()
