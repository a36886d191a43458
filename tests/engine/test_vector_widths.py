"""The kernels at vector widths other than this processor's."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lstmcore.backends.cpu.target import IS_X86, LANES

pytestmark = pytest.mark.slow

# LLVM splits a vector that is too wide for the processor, so any width runs anywhere.
SCRIPT = """
import sys
from lstmcore.backends.cpu import target
if sys.argv[1] == "16 lanes":
    target.LANES = 16
from tests.engine import cases
spec = "[1,12,0,1 Ct3,3,18 Mp3,3 Lfys19 Lbx17 Lfx50 O1c]"
case = cases.case(spec, (3, 40, 41, 80, 110))
cases.assert_agree(case[0], cases.computed(*case), cases.expected(*case))
cases.assert_int16_is_close(*case)
cases.assert_integers_agree(*case)
print(target.LANES)
"""

PRODUCT_CODE = """
from lstmcore.backends.cpu import operands, products
from lstmcore.jit import callback
callback(products.product, operands.SIGNATURE)
print(products.panel.inspect_asm(products.panel.signatures[0]))
"""

AVX2 = "+avx,+avx2,+fma"


def output_of(script, argument, cache, processor=None, features=""):
    settings = {"NUMBA_CACHE_DIR": str(cache)}
    if processor:
        settings |= {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": features}
    done = subprocess.run(
        [sys.executable, "-c", script, argument],
        cwd=Path(__file__).parents[2],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_gradients_are_right_in_the_generic_build(tmp_path):
    assert output_of(SCRIPT, "", tmp_path, "generic").strip() in ("4", "8")


def test_gradients_are_right_at_the_other_wide_width(tmp_path):
    if LANES == 16:
        assert output_of(SCRIPT, "", tmp_path, "haswell", AVX2).strip() == "8"
    else:
        assert output_of(SCRIPT, "16 lanes", tmp_path).strip() == "16"


@pytest.mark.skipif(not IS_X86, reason="needs LLVM's x86 target")
@pytest.mark.parametrize(
    ("processor", "features", "instruction"),
    [
        ("haswell", AVX2, r"vpmaddwd\s.*ymm"),
        ("alderlake", f"{AVX2},+avxvnni", r"vpdpwssd\s.*ymm"),
        ("skylake-avx512", "+avx512f,+avx512bw", r"vpmaddwd\s.*zmm"),
        ("cascadelake", "+avx512f,+avx512bw,+avx512vnni", r"vpdpwssd\s.*zmm"),
    ],
    ids=["AVX2", "AVX-VNNI", "AVX-512", "AVX-512 VNNI"],
)
def test_the_product_of_pairs_keeps_its_sums_in_registers(
    processor, features, instruction, tmp_path
):
    """The code is not run, since this processor may lack the instructions."""
    blocks = output_of(PRODUCT_CODE, "", tmp_path, processor, features).split("\tj")
    loops = [block for block in blocks if len(re.findall(instruction, block)) == 12]
    assert loops
    assert not any(re.search(r"[yz]mm.*%rsp|%rsp.*[yz]mm", loop.split(":")[-1]) for loop in loops)
