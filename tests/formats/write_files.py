"""Add a stored file for each format version that has none: python -m tests.formats.write_files

Existing files are never replaced. They stand for those that users have.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lstmcore.hdf5 import FORMAT_VERSIONS
from tests.samples import rendered_lines

FOLDER = Path(__file__).parent
SPEC = "[1,16,0,1 Ct3,3,2 Mp2,2 Lfys4 Lfx4 O1c1]"
LINES = 12
# Stored name: its kind, and the file of a run that it is a copy of.
FILES = {
    "corpus": ("corpus", "load/corpus.h5"),
    "minibatches": ("minibatches", "run/merge/minibatches.h5"),
    "model": ("model", "run/maintain/best.h5"),
    "checkpoint": ("model", "run/train-1/stage.h5"),
    "evaluation": ("evaluation", "run/evaluate/evaluation.h5"),
}


def current_file(name):
    return FOLDER / f"{name}-v{FORMAT_VERSIONS[FILES[name][0]]}.h5"


def main():
    with tempfile.TemporaryDirectory(prefix="formats") as scratch:
        rendered_lines(Path(scratch) / "lines", LINES, size=16, degradation=0)
        command = [sys.executable, "-m", "lstmcore", "train", "lines", "--epochs", "4"]
        subprocess.run([*command, "--set", f"network.spec={SPEC}"], cwd=scratch, check=True)
        for name, (_, file) in FILES.items():
            if not current_file(name).exists():
                work = Path(scratch) / "results" / "model" / "work"
                shutil.copyfile(work / file, current_file(name))


if __name__ == "__main__":
    main()
