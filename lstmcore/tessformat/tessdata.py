"""Folders in which Tesseract finds models: a run's own, the installed one, and the user's."""

import itertools
import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from lstmcore.errors import LstmcoreError
from lstmcore.files import read_bytes, write_atomically
from lstmcore.tessformat import container, installed

# A trailing word of the command names a file in configs/, which sets the parameter of a format.
OUTPUT_FORMATS = ("txt", "hocr", "tsv", "alto", "pdf")
# The font of PDFs, the model behind --psm 1, and the usual second language.
COMPANIONS = ("pdf.ttf", "osd.traineddata", "eng.traineddata")


def equip(folder: Path, spared: Container[str] = ()) -> None:
    """Add what `tesseract --tessdata-dir` looks for beside a model. Nothing is replaced.

    The names in `spared` are about to be written.
    """
    for name in OUTPUT_FORMATS:
        if not os.path.lexists(config := folder / "configs" / name):
            with suppress(LstmcoreError):  # A file of the user's may be called configs.
                write_atomically(config, f"tessedit_create_{name} 1\n")
    if source := installed.tessdata_folder():
        _link([source / name for name in COMPANIONS if name not in spared], folder)


def writable_tessdata() -> tuple[Path, bool]:
    """Return a folder to install models in, and whether Tesseract already looks there.

    If its own is closed to the user, theirs gets a link to everything in that one.
    """
    folder = installed.tessdata_folder()
    if folder is None:
        raise LstmcoreError(
            "No Tesseract 5 is installed, so its folder of models is not known. "
            "Install Tesseract, or name the folder with --to."
        )
    if os.access(folder, os.W_OK):
        return folder, True
    own = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "tessdata"
    _link(list(folder.iterdir()), own)
    return own, False


def install(models: dict[str, Path], folder: Path, replace: bool) -> list[Path]:
    """Copy models to their names in `folder`. Return the new names of those that they replaced."""
    contents = {
        folder / f"{name}.traineddata": read_bytes(path, container.MAX_FILE_BYTES)
        for name, path in models.items()
    }
    in_the_way = [
        path
        for path, content in contents.items()
        if path.exists() and read_bytes(path, container.MAX_FILE_BYTES) != content
    ]
    if in_the_way and not replace:
        raise LstmcoreError(
            f"{in_the_way[0]}: another model of this name is installed. "
            "Choose another name with --name, or add --replace, which keeps a copy."
        )
    kept = []
    for path in in_the_way:
        names = (path.with_name(f"{path.name}.{number}.old") for number in itertools.count(1))
        kept.append(next(name for name in names if not os.path.lexists(name)))
        write_atomically(kept[-1], path.read_bytes())
    for path, content in contents.items():
        write_atomically(path, content)
    return kept


def _link(sources: list[Path], folder: Path) -> None:
    """Link each file that exists, unless its name is taken by more than a broken link."""
    for source in sources:
        link = folder / source.name
        if source.exists() and not link.exists():
            with suppress(OSError):  # Some file systems have no links.
                folder.mkdir(parents=True, exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(source.absolute())
