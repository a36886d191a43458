"""The folder that holds compiled kernels."""

import subprocess
import sys
from pathlib import Path

import pytest

from lstmcore import jit


def test_the_folder_changes_with_a_module_whose_constants_are_compiled_in(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "__file__", str(tmp_path / "jit.py"))
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels" / "loop.py").write_text("from lstmcore.tiling import TILE\n")
    digests = set()
    for tile in (4, 6):
        (tmp_path / "tiling.py").write_text(f"TILE = {tile}\n")
        digests.add(jit._digest(tmp_path / "kernels"))
    assert len(digests) == 2


KERNELS = """
from lstmcore import jit

@jit.kernel
def used(x):
    return x + 1

@jit.kernel
def unused(x):
    return x

print(len([*jit.load_cached_kernels()]), len(used.signatures), len(unused.signatures), used(1))
"""


@pytest.mark.slow
def test_only_what_is_in_the_cache_is_loaded_ahead(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "kernels.py").write_text(KERNELS)
    for expected in ("0 0 0 2\n", "1 1 0 2\n"):
        command = [sys.executable, tmp_path / "kernels.py"]
        assert subprocess.check_output(command, text=True) == expected


def test_a_cache_that_cannot_be_written_gives_way_to_a_temporary_one(tmp_path):
    (tmp_path / "file").touch()
    folder = Path(jit._cache_folder(tmp_path, str(tmp_path / "file")))
    assert folder.parent.is_dir()
    assert not folder.is_relative_to(tmp_path)
