"""The kernels at vector widths other than this processor's."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lstmcore.backends.cpu.target import IS_X86

# LLVM splits a vector that is too wide for the processor, so any width runs anywhere.
SCRIPT = """
import sys
from lstmcore.backends.cpu import target
if sys.argv[1] != "generic":
    target.LANES = int(sys.argv[1])
from tests.engine.cases import assert_agree, assert_pairs_agree, case, computed, expected
spec = "[1,12,0,1 Ct3,3,18 Mp3,3 Lfys9 Lbx17 Lfx50 O1c]"
network, weights, examples = case(spec, (3, 40, 41, 80, 110))
assert_agree(network, computed(network, weights, examples), expected(network, weights, examples))
assert_pairs_agree(network, weights, examples)
print(target.LANES)
"""


def output_of(script, argument, settings):
    done = subprocess.run(
        [sys.executable, "-c", script, argument],
        cwd=Path(__file__).parents[2],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("build", "lanes"), [("generic", ("4", "8")), ("16", ("16",))])
def test_gradients_are_right_in_other_builds(build, lanes, tmp_path):
    settings = {"NUMBA_CACHE_DIR": str(tmp_path)}
    if build == "generic":
        settings |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert output_of(SCRIPT, build, settings).strip() in lanes


AVX512_SCRIPT = """
from lstmcore.backends.cpu import operands, products
from lstmcore.jit import callback
callback(products.product, operands.SIGNATURE)
print(products.panel.inspect_asm(products.panel.signatures[0]))
"""


@pytest.mark.skipif(not IS_X86, reason="needs LLVM's x86 target")
def test_the_products_compile_for_avx_512(tmp_path):
    """They are not run, since this processor may lack the instructions."""
    chosen = {"NUMBA_CPU_NAME": "skylake-avx512", "NUMBA_CPU_FEATURES": "+avx512f,+avx512bw"}
    code = output_of(AVX512_SCRIPT, "", chosen | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert re.search(r"vpmaddwd\s.*zmm", code)
    assert re.search(r"vfmadd\w+\s.*zmm", code)
