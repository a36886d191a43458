"""The kernels at vector widths other than this processor's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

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


@pytest.mark.parametrize(("build", "lanes"), [("generic", ("4", "8")), ("16", ("16",))])
def test_gradients_are_right_in_other_builds(build, lanes, tmp_path):
    settings = {"NUMBA_CACHE_DIR": str(tmp_path)}
    if build == "generic":
        settings |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, build],
        cwd=Path(__file__).parents[2],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() in lanes
