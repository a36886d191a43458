"""Starting, watching and killing real runs of a tiny network."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from signal import SIG_DFL, SIGINT, SIGKILL, signal

from lstmcore.config.template import config_template

CHECKOUT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 600
MODELS = ("tiny.traineddata", "tiny_fast.traineddata")
JARGON = r"\b(BCER|iteration|egs|minibatch(es)?|stage|muon|Lfx\d+|localrule|jobid|Aborted)\b"
CONFIG = """\
name: tiny
network:
  spec: "[1,24,0,1 Ct3,3,8 Mp2,2 Lfys16 Lfx24 O1c1]"
train:
  epochs: 30
  learning_rate: 0.01
  review_lines: 100
  checkpoint_seconds: 0.05
merge:
  minibatch_size: 1:8
"""


@dataclass(frozen=True)
class Project:
    """A user's folder with lines and a config file, and the commands that they would type."""

    lines: Path
    config: Path
    home: Path

    @property
    def folder(self):
        return self.home / "results" / "tiny"

    @property
    def _output(self):
        return self.home.parent / f"{self.home.name}.log"

    def printed(self):
        """What the runs of `started` have printed."""
        return self._output.read_text("utf-8")

    def command(self, *arguments):
        train = [sys.executable, "-m", "lstmcore", "train", self.lines, "--config", self.config]
        return [*map(str, train), *map(str, arguments)]

    def train(self, *arguments, **options):
        return run(self.command(*arguments), self.home, **options)

    def would_run(self, *arguments):
        """The rules that Snakemake would run, each once and in order."""
        printed = self.train(*arguments, "--", "--dry-run").stdout
        rules = re.findall(r"^(?:local)?rule (\w+):", printed, re.MULTILINE)
        return [rule for rule in dict.fromkeys(rules) if rule != "all"]

    @contextmanager
    def started(self, *arguments, command=None):
        """Yield a run in a process group of its own, and leave none of its processes behind."""
        with self._output.open("a") as log:
            process = subprocess.Popen(
                command or self.command(*arguments),
                cwd=self.home,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A shell's background job would pass on that it ignores Ctrl-C.
                preexec_fn=lambda: signal(SIGINT, SIG_DFL),
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, SIGKILL)
            process.wait()

    def models(self):
        return [(self.folder / name).read_bytes() for name in MODELS]

    def log(self):
        return (self.folder / "logs" / "all.log").read_text("utf-8")


def run(command, directory, succeeds=True, **options):
    done = subprocess.run(
        command, cwd=directory, capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def copy_workflow(folder):
    """Copy all but the checkout's config/config.yaml, which its user may have edited."""
    for name in ("rules", "profiles"):
        shutil.copytree(CHECKOUT / name, folder / name)
    (folder / "config").mkdir()
    (folder / "config" / "config.yaml").write_text(config_template(), "utf-8")
    return Path(shutil.copy(CHECKOUT / "Snakefile", folder))


def snakemake(directory, *arguments, **options):
    return run([sys.executable, "-m", "snakemake", *map(str, arguments)], directory, **options)


def assert_plain(printed):
    """No line comes twice, and none is Tesseract's, Kaldi's or Snakemake's."""
    lines = [line.strip() for line in printed.splitlines() if line]
    assert len({*lines}) == len(lines), printed
    assert not re.search(JARGON, printed, re.IGNORECASE), printed
    assert printed.find("CER") == -1 or "rate, CER" in printed[: printed.find("CER") + 3]


def wait_until(condition, process):
    """Return once the condition holds. The process must not end before."""
    for _ in range(PATIENCE_SECONDS * 200):
        if condition():
            return
        assert process.poll() is None or condition(), "the run ended too early"
        time.sleep(0.005)
    raise TimeoutError
