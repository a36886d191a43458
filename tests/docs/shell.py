"""A reader's terminal, into which the manual's commands are pasted."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from signal import SIG_DFL, SIGINT, SIGKILL, signal

from tests.docs.markdown import CHECKOUT
from tests.workflow.runs import PATIENCE_SECONDS, copy_workflow

# The tests run in an installation, without Slurm, and without tesstrain's Makefile.
LEFT_OUT = re.compile(
    r"^(sudo apt-get|python3\.14 -m venv|pip install|make train|.*--profile slurm).*\n",
    re.MULTILINE,
)


class Shell:
    """Starts in `folder`, which it makes look like a clone. `programs` come first on its PATH."""

    def __init__(self, folder, *programs, **variables):
        self.folder = folder
        self._last_folder = folder / ".folder"
        copy_workflow(folder)
        (folder / "scripts").symlink_to(CHECKOUT / "scripts")
        path = os.pathsep.join(
            map(str, [*programs, Path(sys.executable).parent, *os.get_exec_path()])
        )
        own = {"PATH": path, "BROWSER": "true", "OMP_THREAD_LIMIT": "1"}
        self._environment = os.environ | own | {key: str(text) for key, text in variables.items()}

    def run(self, script):
        """Return what the commands print. All must succeed."""
        with self._started(f"{LEFT_OUT.sub('', script)}\npwd > '{self._last_folder}'") as process:
            printed = process.communicate(timeout=PATIENCE_SECONDS)[0]
        assert process.returncode == 0, script + printed
        self.folder = Path(self._last_folder.read_text().strip())
        return printed

    @contextmanager
    def serving(self, command):
        """Yield the address that a command prints, and then press Ctrl-C."""
        with self._started(f"exec {command}") as process:
            printed = ""
            while not (address := re.search(r"http://127\.0\.0\.1:\S+", printed)):
                line = process.stdout.readline()
                assert line, command + printed
                printed += line
            yield address[0]
            os.killpg(process.pid, SIGINT)
            assert "Traceback" not in process.communicate(timeout=PATIENCE_SECONDS)[0]

    @contextmanager
    def _started(self, script):
        with subprocess.Popen(
            ["bash", "-e", "-c", script],
            cwd=self.folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
            preexec_fn=lambda: signal(SIGINT, SIG_DFL),
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, SIGKILL)
