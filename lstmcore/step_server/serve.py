"""A process that imports all steps once, and forks a copy of itself for each local job.

It runs no step itself, so no job sees anything of another. Its stdin gets the number of each signal
to the workflow's process, and closes, or gets a zero, when that process ends in any way.
"""

import gc
import marshal
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from lstmcore.cli.main import main
from lstmcore.cli.steps import STEPS

# A job that got the same signal as its client has this long to clean up by itself.
GRACE_SECONDS = 0.5
# What the steps, or their libraries, import only when they first need it.
IMPORTED_LATE = ("PIL.PngImagePlugin", "PIL.JpegImagePlugin", "numpy.ma")


def preload() -> None:
    """Do what every job would do before its own work."""
    from lstmcore.evaluation.provenance import versions
    from lstmcore.jit import prepare_compiler
    from lstmcore.report.page import templates

    for module in (*(f"lstmcore.steps.{step}" for step in STEPS), *IMPORTED_LATE):
        import_module(module)
    prepare_compiler()
    templates()
    versions()


def chores() -> Iterator[None]:
    """Do, a little at each turn, what several jobs would otherwise repeat."""
    from lstmcore.backends.cpu.program import load_cached_operations
    from lstmcore.jit import load_cached_kernels

    yield from load_cached_operations()
    yield from load_cached_kernels()
    gc.freeze()


def serve(listener: socket.socket) -> None:
    """Start a job for each client, and answer with its exit code. A job ends with its client.

    Once the run is stopped, a job that was about to start is answered as if it had been ended.
    """
    clients: dict[BaseProcess, socket.socket] = {}
    stopped = interrupted = closed = False
    left, is_done = chores(), False
    while not closed:
        ends = [job.sentinel for job in clients]
        watched: list[Any] = [sys.stdin.fileno(), listener, *ends, *clients.values()]
        ready = wait(watched, None if is_done else 0)
        if not ready:
            is_done = next(left, True) is True
        if sys.stdin.fileno() in ready:
            number = int.from_bytes(os.read(sys.stdin.fileno(), 1))
            stopped |= number in (0, signal.SIGINT, signal.SIGTERM)
            interrupted |= number == signal.SIGINT
            closed = number == 0 and listener not in ready
        over = [j for j, client in clients.items() if stopped or {j.sentinel, client} & set(ready)]
        _end({job: clients.pop(job) for job in over}, interrupted)
        if listener in ready:
            client = listener.accept()[0]
            with suppress(EOFError, ConnectionError), client.makefile("rb") as stream:
                request = [listener, client, *clients.values()], *marshal.load(stream)
                if stopped:
                    _answer(client, -signal.SIGTERM)
                else:
                    job = multiprocessing.get_context("fork").Process(target=_run, args=request)
                    job.start()
                    clients[job] = client


def _end(clients: dict[BaseProcess, socket.socket], interrupted: bool) -> None:
    """After Ctrl-C, the workflow says what has happened."""
    deadline = time.monotonic() + GRACE_SECONDS
    for job in clients:
        job.join(max(deadline - time.monotonic(), 0))
        job.terminate()
    for job, client in clients.items():
        job.join()
        if not interrupted:
            _tell_signal(job.exitcode or 0)
        _answer(client, job.exitcode or 0)


def _tell_signal(code: int) -> None:
    """A step that a signal has ended could not say so itself."""
    if code < 0 and code != -signal.SIGINT:
        hint = " The system may have run out of memory." if code == -signal.SIGKILL else ""
        with suppress(OSError):
            print(f"A step was ended by {signal.Signals(-code).name}.{hint}", file=sys.stderr)


def _answer(client: socket.socket, code: int) -> None:
    with client, suppress(ConnectionError):
        client.sendall(marshal.dumps(code))


def _run(
    sockets: list[socket.socket], folder: str, environment: dict[str, str], arguments: list[str]
) -> None:
    """Become the process that the client's command would have started."""
    for inherited in sockets:
        inherited.close()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    gc.enable()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT, signal.SIGTERM])
    main([*arguments, "--parent", str(os.getppid())], prog_name="lstmcore")


def _main(descriptor: str) -> None:
    # Signals to the whole run are meant for the jobs. The server stays to wait for them.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    gc.disable()
    preload()
    gc.freeze()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    with socket.socket(fileno=int(descriptor)) as listener:
        serve(listener)
        address = Path(listener.getsockname())
    with suppress(OSError):
        address.unlink()
        address.parent.rmdir()
    os._exit(0)  # The run waits for this end, and taking the modules down is slow.


if __name__ == "__main__":
    _main(*sys.argv[1:])
