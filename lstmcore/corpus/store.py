"""corpus.h5: encoded images in one block, their texts, and the split."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

import h5py
import numpy as np

from lstmcore import hdf5
from lstmcore.corpus.cache import ImageCache
from lstmcore.corpus.faults import Fault, refusal
from lstmcore.corpus.splitting import TEST, TRAIN, VALIDATION, fold_numbers
from lstmcore.images.decode import decode_image

if TYPE_CHECKING:
    from lstmcore.config.settings import Settings
    from lstmcore.corpus.records import Aligned
    from lstmcore.corpus.survey import Member, Survey

_BLOCK_BYTES = 8 * 2**20


def store_sources(
    path: Path,
    key: str,
    settings: Settings,
    cores: int | None,
    rendered: Sequence[Path] = (),
    trained_lines: bytes = b"",
    aligned: Aligned | None = None,
) -> Survey:
    """Check, split and store the lines of a run, or refuse them."""
    from lstmcore.corpus.survey import Survey  # Those who only read a corpus need not wait for it.

    with hdf5.create(path, "corpus", key) as file, tempfile.TemporaryFile(dir=path.parent) as spool:

        def keep(encoded: bytes) -> int:
            offset = spool.tell()
            spool.write(encoded)
            return offset

        survey = Survey(settings, rendered, cores, keep, trained_lines, aligned)
        if obstacle := survey.obstacle():
            raise refusal(obstacle, survey.faults)
        _write_corpus(file, survey, spool)
    return survey


def _write_corpus(file: h5py.File, survey: Survey, spool: IO[bytes]) -> None:
    """Store the lines of a survey, whose images lie in `spool`."""
    write_lines(file, survey.members, survey.faults, spool)
    if survey.uncorrected:
        file["uncorrected"] = json.dumps(survey.uncorrected)
    file.attrs["summary"] = json.dumps(survey.summary())
    file.attrs["is_split"] = survey.is_split


def write_lines(
    file: h5py.File, members: Sequence[Member], faults: Sequence[Fault], spool: IO[bytes]
) -> None:
    """Store all that a `Corpus` needs."""
    for name, strings in (
        ("texts", [member.line.text for member in members]),
        ("names", [member.line.name for member in members]),
        ("faults", [json.dumps(astuple(fault)) for fault in faults]),
    ):
        file.create_dataset(name, data=np.array(strings, object), dtype=h5py.string_dtype())
    file["sizes"] = np.array([member.line.size for member in members], np.int32)
    file["digests"] = np.array([[*member.line.digest] for member in members], np.uint8)
    file["sources"] = np.array([member.source for member in members], np.int32)
    file["roles"] = np.array([member.role for member in members], np.uint8)
    file["draws"] = np.array([member.lot for member in members])  # the format's name for lots
    file["offsets"] = np.cumsum([0, *(member.place[1] for member in members)], dtype=np.int64)
    file.attrs["content_id"] = _copy_images(file, members, spool)


def _copy_images(file: h5py.File, members: Sequence[Member], spool: IO[bytes]) -> str:
    """Write the images end to end, and return a digest of all that training depends on."""
    images = file.create_dataset("images", (file["offsets"][-1],), np.uint8)
    content = hashlib.sha256(file["draws"][:].tobytes())
    block, written = bytearray(), 0
    for member in members:
        offset, length = member.place
        spool.seek(offset)
        encoded = spool.read(length)
        content.update(f"{member.source} {member.role} {length} {member.line.text}\n".encode())
        content.update(encoded)
        block += encoded
        if len(block) >= _BLOCK_BYTES or member is members[-1]:
            images[written : written + len(block)] = np.frombuffer(block, np.uint8)
            block, written = bytearray(), written + len(block)
    return content.hexdigest()[:32]


class Corpus:
    """The stored lines. Everything but the images is in memory; those any thread may read."""

    def __init__(
        self, path: Path, fold: tuple[int, int] | None = None, cache_mb: int = 400
    ) -> None:
        """With `fold=(k, n)`, fold k of n takes the place of the stored validation lines."""
        self.path = path
        with hdf5.open_file(path, "corpus") as file:
            self.content_id = str(file.attrs["content_id"])
            self.texts: list[str] = file["texts"].asstr()[:].tolist()
            self.names: list[str] = file["names"].asstr()[:].tolist()
            self.faults = [Fault(*json.loads(fault)) for fault in file["faults"][:]]
            former = file["uncorrected"][()] if "uncorrected" in file else "{}"
            self.uncorrected: dict[str, str] = json.loads(former)  # by the lines' names
            self.sizes: np.ndarray = file["sizes"][:]
            self.sources: np.ndarray = file["sources"][:]
            self._digests = file["digests"][:] if "digests" in file else None
            self._summary = json.loads(file.attrs.get("summary", "{}"))
            # Whether the validation lines are our own choice, and not named by the user or a fold.
            self.is_split = bool(file.attrs.get("is_split")) and not fold
            self._offsets = file["offsets"][:] + (file["images"].id.get_offset() or 0)
            roles = file["roles"][:]
            if fold:
                # Lines that the user named for validation stay so in every fold.
                pool = roles != TEST if file.attrs.get("is_split", True) else roles == TRAIN
                in_fold = fold_numbers(file["draws"][:][pool], fold[1]) == fold[0]
                roles[pool] = np.where(in_fold, VALIDATION, TRAIN)
            self._descriptor = os.open(path, os.O_RDONLY)
        self.train = np.flatnonzero(roles == TRAIN)
        self.validation = np.flatnonzero(roles == VALIDATION)
        self.test = np.flatnonzero(roles == TEST)
        self._cache = ImageCache(cache_mb)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)
        self._cache.clear()

    def __len__(self) -> int:
        return len(self.texts)

    def digests(self, lines: Iterable[int]) -> list[bytes]:
        """Identify the pixels of some lines. A corpus of lstmcore 0.1 cannot."""
        return [] if self._digests is None else [self._digests[line].tobytes() for line in lines]

    def train_on_all(self) -> None:
        """Make the validation lines training lines too."""
        self.train, self.validation = np.union1d(self.train, self.validation), self.validation[:0]

    def summary(self) -> dict[str, Any]:
        """Count the lines by role and format, and the faults by kind."""
        return self._summary | {"train": len(self.train), "validation": len(self.validation)}

    def encoded(self, index: int) -> bytes:
        """Return a line's image file."""
        start, stop = self._offsets[index : index + 2]
        return os.pread(self._descriptor, stop - start, start)

    def image(self, index: int) -> np.ndarray:
        """Return a line's unscaled pixels, read-only."""
        return self._cache.get(
            index, lambda: decode_image(self.encoded(index), f"{self.path} ({self.names[index]})")
        )
