"""Running `lstmcore train` for the page, and following its progress.

The run gets a terminal of its own. There it shows the progress bar that users know, and the
terminal's hang-up ends it if the server is killed.
"""

import codecs
import os
import re
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from lstmcore.documents import Document
from lstmcore.errors import LstmcoreError

MESSAGES_SHOWN = 12

_BAR = re.compile(r" *(\w[\w ]*) \[[#.]+\] (\d+)%(?:.*?([\d:]+) left)?")
_BREAK = re.compile(r"\r?\n|\r\x1b\[K")
_TERMINAL = {"COLUMNS": "200", "PYTHONIOENCODING": "utf-8:backslashreplace"}
_ON_TERMINAL = """
import os, signal, sys
os.login_tty(0)
os.nice(10)
for number in signal.SIGHUP, signal.SIGINT:
    signal.signal(number, signal.SIG_DFL)
os.execv(sys.executable, [sys.executable, "-P", "-m", "lstmcore", "train", *sys.argv[1:]])
"""


class Retraining:
    """One run at a time. `on_success` is called before the run counts as done."""

    def __init__(self, on_success: Callable[[], None]) -> None:
        self._on_success = on_success
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self.status: Document = {"state": "idle"}

    @property
    def is_running(self) -> bool:
        return self.status["state"] == "running"

    def start(self, arguments: Sequence[object]) -> None:
        ours, theirs = os.openpty()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _ON_TERMINAL, *map(str, arguments)],
            stdin=theirs,
            env=os.environ | _TERMINAL | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        os.close(theirs)
        self._stopped, self.status = False, {"state": "running", "step": "Preparing"}
        threading.Thread(target=self._follow, args=[self._process, ours], daemon=True).start()

    def stop(self) -> None:
        """Press Ctrl-C. The next run on the same lines continues from here."""
        if self._process and self.is_running:
            self._stopped = True
            self._process.send_signal(signal.SIGINT)

    def _follow(self, process: subprocess.Popen[bytes], terminal: int) -> None:
        messages: deque[str] = deque(maxlen=MESSAGES_SHOWN)
        for line in _lines(terminal):
            if bar := _BAR.match(line):
                step, percent, left = bar.groups()
                self.status = self.status | {"step": step, "percent": int(percent), "left": left}
            elif line:
                messages.append(line)
        failed = process.wait()
        os.close(terminal)
        if failed:
            state = "stopped" if self._stopped else "failed"
            self.status = {"state": state, "messages": list(messages)}
            return
        try:
            self._on_success()
            self.status = {"state": "done"}
        except LstmcoreError as error:
            self.status = {"state": "failed", "messages": [str(error)]}


def _lines(terminal: int) -> Iterator[str]:
    """Yield what is written, cut at line ends and wherever the bar is drawn anew."""
    decoder, rest = codecs.getincrementaldecoder("utf-8")("replace"), ""
    with suppress(OSError):  # That is how a terminal ends.
        while block := os.read(terminal, 4096):
            *lines, rest = _BREAK.split(rest + decoder.decode(block))
            yield from lines
    yield rest
