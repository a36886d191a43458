"""Scripts named like Tesseract's two programs, which call ours."""

import shlex
import sys
from pathlib import Path

from lstmcore.errors import LstmcoreError
from lstmcore.files import atomic

PROGRAMS = ("lstmtraining", "lstmeval")
HEADER = b"#!/bin/sh\n# Written by `lstmcore lstmtraining --write_shims`.\n"


def write_shims(folder: Path) -> None:
    """Write both scripts. They name this Python, so no environment has to be activated."""
    for program in PROGRAMS:
        if _is_foreign(folder / program):
            raise LstmcoreError(
                f"{folder / program}: a file that is not one of our shims is in the way. "
                "Choose another folder, and put that first on PATH."
            )
    for program in PROGRAMS:
        # -P keeps the scripts in tesstrain's folder from hiding Python modules.
        command = shlex.join([sys.executable, "-P", "-m", "lstmcore", program])
        with atomic(folder / program) as script:
            script.write_bytes(HEADER + f'exec {command} "$@"\n'.encode())
            script.chmod(0o755)


def _is_foreign(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(HEADER)) != HEADER
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
