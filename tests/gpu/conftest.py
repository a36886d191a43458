"""The tests of this folder run on a GPU if there is one, and else on a simulation."""

import shutil
import sys
from importlib.util import find_spec

from tests.gpu import simulation

IS_REAL = bool(find_spec("numba_cuda") and shutil.which("nvidia-smi"))

if not IS_REAL:
    sys.modules["lstmcore.backends.cuda.target"] = simulation
