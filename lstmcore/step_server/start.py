"""Starting the server, which is serve.py. A job reaches it through client.py."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

# The steps do their own threading, and a process with threads cannot be forked safely.
BLAS_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class StepServer:
    """Runs until this process ends."""

    def __init__(self) -> None:
        # Only its owner can enter this folder, so nobody else can send commands.
        folder = Path(tempfile.mkdtemp(prefix="lstmcore-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        self.address = str(folder / "steps")
        # The reading end stays open here too, so that a write never fails.
        stdin, self._lifeline = os.pipe()
        same_modules = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        with socket.socket(socket.AF_UNIX) as listener:
            # Listen first, so that a job which comes before the server is ready waits for it.
            listener.bind(self.address)
            listener.listen()
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "lstmcore.step_server.serve", str(listener.fileno())],
                stdin=stdin,
                pass_fds=[listener.fileno()],
                env=os.environ | dict.fromkeys(BLAS_LIMITS, "1") | same_modules,
            )
        atexit.register(self._stop)

    def command(self, words: list[str]) -> list[str]:
        """Turn `python -m lstmcore steps ...` into a command that lets the server run it."""
        client = Path(__file__).with_name("client.py")
        return [sys.executable, "-I", "-S", str(client), self.address, *words]

    @contextmanager
    def stopped_by_signals(self) -> Iterator[None]:
        """End the jobs on a SIGINT or SIGTERM to this process. Snakemake would wait for them."""
        os.set_blocking(self._lifeline, False)
        before = signal.set_wakeup_fd(self._lifeline)
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)

    def _stop(self) -> None:
        self.process.terminate()  # Only a server that is still loading heeds this.
        os.write(self._lifeline, b"\0")  # Closing is not enough if a fork holds a copy.
        self.process.wait()


def has_user_cache() -> bool:
    """Whether Snakemake, and the kernels that the server loads, can use the user's cache folder."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "snakemake"
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError, RuntimeError:
        return False
    return True


@cache
def shared_server() -> StepServer | None:
    """Start this process's server, once. Where there can be none, each job starts its Python."""
    try:
        return StepServer() if sys.platform == "linux" else None
    except OSError:
        return None
