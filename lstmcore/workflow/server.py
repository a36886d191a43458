"""Starting the step server, which saves each local job the imports that precede its work.

The server is cli/step_server.py. A job reaches it through workflow/client.py.
"""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

# The steps do their own threading, and a process with threads cannot be forked safely.
BLAS_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@cache
def start_server() -> list[str]:
    """Start this process's server, once, and return the words that hand a command to it.

    Where there can be no server there are no words, and each job starts its own Python.
    """
    if sys.platform != "linux":
        return []
    try:
        # Only its owner can enter this folder, so nobody else can send commands.
        folder = Path(tempfile.mkdtemp(prefix="lstmcore-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        address = str(folder / "steps")
        atexit.register(_stop, _spawn(address))
    except OSError:
        return []
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("client.py")), address]


def _spawn(address: str) -> subprocess.Popen[bytes]:
    """Listen first, so that a job which comes before the server is ready waits for it."""
    same_modules = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "lstmcore.cli.step_server", str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | dict.fromkeys(BLAS_LIMITS, "1") | same_modules,
        )


def _stop(server: subprocess.Popen[bytes]) -> None:
    """SIGTERM ends a server that is still loading. A ready one ends its jobs when stdin closes."""
    server.terminate()
    server.communicate()
