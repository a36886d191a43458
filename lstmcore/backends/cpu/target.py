"""What the processor that Numba compiles for can do."""

import platform

import numba
from numba.core.codegen import get_host_cpu_features

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")

_chosen = numba.config.CPU_FEATURES
_FEATURES = (get_host_cpu_features() if _chosen is None else _chosen).split(",")


def _lanes() -> int:
    if "+avx512f" in _FEATURES:
        return 16
    # NEON has 32 registers of four lanes, so there a vector is a pair of them.
    return 8 if "+avx" in _FEATURES or platform.machine().lower() in ("aarch64", "arm64") else 4


LANES = _lanes()

# A product of pairs takes a register until it is added. VNNI adds at once, and AVX-512 has 32.
ROOM_FOR_PAIRS = "+avxvnni" in _FEATURES or "+avx512f" in _FEATURES


def pair_product() -> str | None:
    """Name the instruction that multiplies vectors of int16 and adds each pair, if any does."""
    if LANES == 4:
        return "llvm.x86.sse2.pmadd.wd" if IS_X86 else None
    if LANES == 8:
        return "llvm.x86.avx2.pmadd.wd" if "+avx2" in _FEATURES else None
    return "llvm.x86.avx512.pmaddw.d.512" if "+avx512bw" in _FEATURES else None


def quad_product() -> str | None:
    """Name VNNI's instruction that multiplies unsigned by signed bytes and adds each four."""
    needed = {8: "+avxvnni", 16: "+avx512vnni"}.get(LANES)
    return f"llvm.x86.avx512.vpdpbusd.{32 * LANES}" if needed in _FEATURES else None
