"""What the Tesseract on PATH says about itself. lstmcore also works without one."""
# ruff: noqa: PTH110, PTH111, PTH112, PTH113

import os
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Literal

from lstmcore.errors import LstmcoreError

Version = tuple[int, ...]

NEWEST: Version = (5, 5, 1)
"""The last release that changed how lines are read."""

AUTO = "auto"
"""As a start model, the installed one that suits the lines best."""

_TIMEOUT_SECONDS = 20
_LANGUAGE = re.compile(r"(script/)?[\w-]{1,60}")
_LANGUAGES_SHOWN = 12


def version() -> Version | None:
    """Return the installed version, such as (5, 3, 0)."""
    found = re.search(r"tesseract v?(\d+)\.(\d+)\.(\d+)", _ask("--version"))
    return tuple(map(int, found.groups())) if found else None


def followed_version(given: str | None = None) -> Version:
    """Return the version to agree with: the given one, else the installed, else the newest."""
    if not given:
        return version() or NEWEST
    if not re.fullmatch(r"\d{1,3}\.\d{1,3}\.\d{1,3}", given):
        raise LstmcoreError(f"{given!r} is not a version of Tesseract. Write it like 5.3.0.")
    return tuple(map(int, given.split(".")))


def noise_generator(chosen: Version | None = None) -> Literal["minstd", "lcg64"]:
    """Name the border noise of the chosen version, else of the followed one."""
    return "minstd" if (5, 0, 0) <= (chosen or followed_version()) < (5, 5, 1) else "lcg64"


def invert_threshold(chosen: Version) -> float:
    """Return the mean certainty below which this version also reads a line's negative."""
    return 0.5 if chosen < (5, 2) else 0.7


def tessdata_folder() -> Path | None:
    """Return the folder in which the installed Tesseract looks for models."""
    found = re.search(r'languages in "(.*)"', _ask("--list-langs"))
    return Path(found[1]) if found else None


def find_model(path_or_language: str | Path) -> Path:
    """Return the file of this name if there is one, or else the installed model of a language."""
    name = str(path_or_language)
    # Unlike Path's methods, these never raise: not for an unknown ~user, nor for a closed folder.
    path = Path(os.path.expanduser(name))
    if os.path.isfile(path) or not _LANGUAGE.fullmatch(name):
        if os.path.isdir(path):
            raise LstmcoreError(f"{path}: this is a folder. Name the model's file in it.")
        if not os.path.exists(path):
            raise LstmcoreError(
                f"{path}: there is no such model file. Check the path and its permissions."
            )
        return path
    folder = tessdata_folder()
    found = "this is a folder" if os.path.isdir(path) else "there is no such file"
    if folder is None:
        raise LstmcoreError(
            f"{name}: {found}, and no Tesseract 5 is installed to look for a "
            "language of that name. Give the path of a .traineddata file."
        )
    if (model := folder / f"{name}.traineddata").is_file():
        return model
    languages = sorted(model.stem for model in folder.glob("*.traineddata"))
    shown = ", ".join(languages[:_LANGUAGES_SHOWN]) + ", ..." * (len(languages) > _LANGUAGES_SHOWN)
    raise LstmcoreError(
        f"{name}: {found}, and there is no such language in {folder} (it has "
        f"{shown or 'none'}). Install the language, or give the path of a .traineddata file."
    )


@cache
def _ask(option: str) -> str:
    try:
        done = subprocess.run(["tesseract", option], capture_output=True, timeout=_TIMEOUT_SECONDS)
    except OSError, subprocess.TimeoutExpired:
        return ""
    return (done.stdout + done.stderr).decode(errors="surrogateescape")
