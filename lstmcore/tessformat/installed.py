"""What the Tesseract on PATH says about itself. lstmcore also works without one."""

import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Literal

from lstmcore.errors import LstmcoreError

_TIMEOUT_SECONDS = 20
_LANGUAGE = re.compile(r"(script/)?[\w-]+")
_LANGUAGES_SHOWN = 12


def version() -> tuple[int, ...] | None:
    """Return the installed version, such as (5, 3, 0)."""
    found = re.search(r"tesseract v?(\d+)\.(\d+)\.(\d+)", _ask("--version"))
    return tuple(map(int, found.groups())) if found else None


def noise_generator(chosen: tuple[int, ...] | None = None) -> Literal["minstd", "lcg64"]:
    """Name the border noise of the chosen version, else of the installed, else of the newest."""
    followed = chosen or version()
    return "minstd" if followed and (5, 0, 0) <= followed < (5, 5, 1) else "lcg64"


def tessdata_folder() -> Path | None:
    """Return the folder in which the installed Tesseract looks for models."""
    found = re.search(r'languages in "(.*)"', _ask("--list-langs"))
    return Path(found[1]) if found else None


def find_model(path_or_language: str | Path) -> Path:
    """Return the file of this name if there is one, or else the installed model of a language."""
    path, name = Path(path_or_language).expanduser(), str(path_or_language)
    if path.is_file() or not _LANGUAGE.fullmatch(name):
        if not path.exists():
            raise LstmcoreError(f"{path}: there is no such model file. Check the path.")
        return path
    folder = tessdata_folder()
    if folder is None:
        raise LstmcoreError(
            f"{name}: there is no such file, and no Tesseract 5 is installed to look for a "
            "language of that name. Give the path of a .traineddata file."
        )
    if (model := folder / f"{name}.traineddata").is_file():
        return model
    languages = sorted(model.stem for model in folder.glob("*.traineddata"))
    shown = ", ".join(languages[:_LANGUAGES_SHOWN]) + ", ..." * (len(languages) > _LANGUAGES_SHOWN)
    raise LstmcoreError(
        f"{name}: there is no such file, and no such language in {folder} (it has "
        f"{shown or 'none'}). Install the language, or give the path of a .traineddata file."
    )


@cache
def _ask(option: str) -> str:
    try:
        done = subprocess.run(["tesseract", option], capture_output=True, timeout=_TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return (done.stdout + done.stderr).decode(errors="surrogateescape")
