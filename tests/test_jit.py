"""The folder that holds compiled kernels."""

from pathlib import Path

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


def test_a_cache_that_cannot_be_written_gives_way_to_a_temporary_one(tmp_path):
    (tmp_path / "file").touch()
    folder = Path(jit._cache_folder(tmp_path, str(tmp_path / "file")))
    assert folder.parent.is_dir()
    assert not folder.is_relative_to(tmp_path)
