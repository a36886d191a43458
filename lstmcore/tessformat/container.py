"""The .traineddata container: a table of offsets, then the components."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from lstmcore.errors import LstmcoreError
from lstmcore.files import read_bytes
from lstmcore.tessformat.binary import Malformed, Reader, pack

CONFIG, LSTM, UNICHARSET, RECODER, VERSION = 0, 17, 21, 22, 23
GRAPHS = {"punctuation": 18, "words": 19, "numbers": 20}
LEGACY = range(1, 17)
SLOTS = 24

MAX_FILE_BYTES = 2**30
REMEDY = "Check that it is the file you meant, and download or copy it again."

Components = Mapping[int, bytes | memoryview]


def read_head(path: Path) -> bytes:
    """Read enough of a file to tell what it is."""
    try:
        with path.open("rb") as file:
            return file.read(64)
    except OSError as error:
        raise LstmcoreError(
            f"{path}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error


def read_components(path: Path) -> Components:
    """Return views of the components by slot, or raise `Malformed`."""
    head = read_head(path)
    slots = int.from_bytes(head[:4], "little")
    if not 0 < slots <= 4 * SLOTS:
        raise Malformed(f"this is {_guess(head)}, not a Tesseract model")
    data = memoryview(read_bytes(path, MAX_FILE_BYTES))
    _, *offsets = Reader(data, "the table of contents").fields(f"i{slots}q")
    starts = {slot: offset for slot, offset in enumerate(offsets) if offset != -1}
    bounds = [4 + 8 * slots, *starts.values(), len(data)]
    if bounds != sorted(bounds):
        raise Malformed(
            f"the file is truncated or damaged (its table of contents does not fit its "
            f"{len(data):,} bytes)"
        )
    spans = zip(starts, pairwise(bounds[1:]), strict=True)
    return {slot: data[start:stop] for slot, (start, stop) in spans if stop > start}


def pack_components(components: Components) -> bytes:
    """Join the components that are not empty."""
    present = {slot: data for slot, data in sorted(components.items()) if data}
    offsets, position = [-1] * SLOTS, 4 + 8 * SLOTS
    for slot, data in present.items():
        offsets[slot], position = position, position + len(data)
    return b"".join([pack(f"i{SLOTS}q", SLOTS, *offsets), *present.values()])


def _guess(head: bytes) -> str:
    """Name what people often have in place of a model."""
    if not head:
        return "an empty file"
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer"
    if head.lstrip().startswith(b"<"):
        return "a web page"
    if head.startswith((b"PK", b"\x1f\x8b")):
        return "an archive that has to be unpacked"
    return "a file of another kind"
