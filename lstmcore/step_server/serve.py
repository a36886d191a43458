"""A process that imports all steps once, and forks a copy of itself for each local job.

It runs no step itself, so no job sees anything of another. It ends, with its jobs, when its
stdin gets a byte or closes. The kernel closes it when the workflow's process ends in any way.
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
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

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


def serve(listener: socket.socket) -> None:
    """Start a job for each client, and answer with its exit code. A job ends with its client."""
    clients: dict[BaseProcess, socket.socket] = {}
    while True:
        ends = [job.sentinel for job in clients]
        ready = wait([sys.stdin.fileno(), listener, *ends, *clients.values()])
        if sys.stdin.fileno() in ready and listener not in ready:
            break
        over = [job for job, client in clients.items() if job.sentinel in ready or client in ready]
        _end({job: clients.pop(job) for job in over})
        if listener in ready:
            client = listener.accept()[0]
            with suppress(EOFError, ConnectionError):
                clients[_start(client, [listener, client, *clients.values()])] = client
    _end(clients)


def _start(client: socket.socket, sockets: list[socket.socket]) -> BaseProcess:
    with client.makefile("rb") as stream:
        request = marshal.load(stream)
    job = multiprocessing.get_context("fork").Process(target=_run, args=(sockets, *request))
    job.start()
    return job


def _end(clients: dict[BaseProcess, socket.socket]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    for job in clients:
        job.join(max(deadline - time.monotonic(), 0))
        job.terminate()
    for job, client in clients.items():
        job.join()
        with client, suppress(ConnectionError):
            client.sendall(marshal.dumps(job.exitcode))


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


if __name__ == "__main__":
    _main(*sys.argv[1:])
