"""Confirmed lines, as images beside .gt.txt files. These files are the only record of them."""

import re
import shutil
import time
from pathlib import Path

from lstmcore.corpus.filenames import TEXT_SUFFIX
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text, write_atomically
from lstmcore.text.normalise import clean
from lstmcore.transcribe.cuts import KEY_DIGITS
from lstmcore.transcribe.ordering import validates

TRAINING, VALIDATION = "training", "validation"
MAX_TEXT_BYTES = 2**20

_NAME = re.compile(rf".*_(\d{{{KEY_DIGITS}}}){re.escape(TEXT_SUFFIX)}")


class Pairs:
    """The pairs in `folder`, by the key that ends their names: their text files and times."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.texts = {
            name[1]: file
            for role in (TRAINING, VALIDATION)
            for file in sorted((folder / role).glob(f"*{TEXT_SUFFIX}"))
            if (name := _NAME.fullmatch(file.name)) and _image_of(file).exists()
        }
        self.times = {key: file.stat().st_mtime for key, file in self.texts.items()}

    def count(self, role: str) -> int:
        return sum(file.parent.name == role for file in self.texts.values())

    def image(self, key: str) -> Path:
        return _image_of(self.texts[key])

    def text(self, key: str) -> str | None:
        """Read the file, which the user may have edited or deleted meanwhile."""
        if key in self.texts and not self.texts[key].exists():
            del self.texts[key], self.times[key]
        return clean(read_text(self.texts[key], MAX_TEXT_BYTES)) if key in self.texts else None

    def write(self, key: str, stem: str, image: bytes, text: str) -> None:
        """The text comes last, so a pair is whole as soon as it is one."""
        role = VALIDATION if validates(key) else TRAINING
        file = self.texts.get(key) or self.folder / role / f"{stem}_{key}{TEXT_SUFFIX}"
        if not _image_of(file).exists():
            write_atomically(_image_of(file), image)
        write_atomically(file, f"{text}\n")
        self.texts[key], self.times[key] = file, time.time()

    def remove(self, key: str) -> None:
        if file := self.texts.get(key):
            try:
                file.unlink(missing_ok=True)
                _image_of(file).unlink(missing_ok=True)
            except OSError as error:
                raise LstmcoreError(
                    f"{file}: cannot be deleted ({error.strerror}). Check its permissions."
                ) from error
            del self.texts[key], self.times[key]

    def copy_to(self, target: Path) -> None:
        """Make a copy that stays as it is while a run reads it and the user goes on."""
        shutil.rmtree(target, ignore_errors=True)
        try:
            for role in (TRAINING, VALIDATION):
                if (self.folder / role).is_dir():
                    shutil.copytree(self.folder / role, target / role, ignore=_without_text)
        except OSError as error:
            raise LstmcoreError(
                f"{target}: the lines cannot be copied ({error}). Check free space and permissions."
            ) from error


def _image_of(text_file: Path) -> Path:
    return text_file.with_name(f"{text_file.name.removesuffix(TEXT_SUFFIX)}.png")


def _without_text(_folder: str, names: list[str]) -> list[str]:
    """Name our images whose text is gone, or was never written because of a kill."""
    texts = {name: name.removesuffix(".png") + TEXT_SUFFIX for name in names}
    present = set(names)
    return [name for name, text in texts.items() if _NAME.fullmatch(text) and text not in present]
