"""What to tell about files that pair with nothing. Paths are strings, as in `filenames`."""
# ruff: noqa: PTH119, PTH120, PTH122

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lstmcore.corpus.faults import Fault, counted
from lstmcore.corpus.filenames import PREDICTION_SUFFIX, TEXT_SUFFIX, images_of
from lstmcore.corpus.inventory import Inventory, Kin
from lstmcore.corpus.readers import WHAT_IS_READ
from lstmcore.errors import InputError

MISSING = "missing partner"
UNCLEAR = "unclear partner"
KINDS_NAMED = 4

_SAVE_AS_FILES = "Save its images as files, with a table of their names and texts."
OTHER_KINDS = {
    **dict.fromkeys((".zip", ".tar", ".gz", ".tgz", ".7z"), "Unpack it, and give the folder."),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "Save the table as CSV in UTF-8."),
    **dict.fromkeys((".parquet", ".arrow", ".mdb"), _SAVE_AS_FILES),
    **dict.fromkeys((".docx", ".odt", ".rtf"), "Save the text of each line as x.gt.txt."),
    ".pdf": "Put its text beside it, as x.txt beside x.pdf.",
    ".traineddata": "It is a model, and ground truth is needed here. Check the arguments.",
}
"""Files that are never read, with what to do instead."""

COULD_TEACH, WORTH_TEACHING = "untranscribed", 20

_TEXT_IN_NAME = re.compile(r"([^_]*[^\W\d_][^_]*)_[0-9]+")


def without_text(spare: Sequence[Kin], is_alone: bool, rejected: bool) -> Iterator[Fault]:
    """Tell of the images of one folder that have no text. `is_alone`: none there has one."""
    unread = [kin for kin in spare if kin.files.keys() & {".txt", ".hocr", PREDICTION_SUFFIX}]
    if unread:
        cause = f"images have no {TEXT_SUFFIX}, and the texts beside them are taken for OCR"
        remedy = f"Save a line's text as x{TEXT_SUFFIX} once it is corrected."
        yield Fault(
            "not transcribed",
            spare[0].folder or ".",
            cause,
            remedy,
            lines=len(unread),
            lacks_only_text=True,
        )
        stems = {kin.stem for kin in unread}
        spare = [kin for kin in spare if kin.stem not in stems]
    remedy = f"Write each line's text into x{TEXT_SUFFIX} beside x.png, or move the image away."
    images = [images_of(kin.files)[0] for kin in spare]
    if images and not rejected:
        example = os.path.basename(images[0])
        cause = f"no text belongs to {counted(len(images), 'image')} here, such as {example}"
        remedy = "Nothing to do for copies and by-products. Give the others their texts."
        yield Fault(MISSING, spare[0].folder or ".", cause, remedy, rejected=False)
        return
    if len(spare) < 2 or not is_alone:
        yield from (
            Fault(MISSING, one, "the image has no text", remedy, lacks_only_text=True)
            for one in images
        )
        return
    cause = f"no text is found for any image here, such as {os.path.basename(images[0])}"
    yield Fault(
        MISSING,
        spare[0].folder or ".",
        cause,
        _remedy_for(spare),
        lines=len(images),
        lacks_only_text=True,
    )


def given_as_untranscribed(faults: list[Fault], sources: Sequence[Path]) -> list[Fault]:
    """Drop the faults of images that these sources put to use, or else suggest that for many."""
    roots = [source.absolute() for source in sources]

    def is_used(fault: Fault) -> bool:
        return any(map(Path(fault.where).absolute().is_relative_to, roots))

    kept = [fault for fault in faults if not (fault.lacks_only_text and is_used(fault))]
    spare = [fault for fault in kept if fault.lacks_only_text]
    if (count := sum(fault.lines for fault in spare)) < WORTH_TEACHING:
        return kept
    folder = os.path.commonpath([Path(fault.where).absolute() for fault in spare])
    remedy = f"To learn from them as they are, add: --untranscribed {shlex.quote(folder)}"
    cause = f"{count:,} images have no text"
    return [*kept, Fault(COULD_TEACH, folder, cause, remedy, rejected=False)]


def without_image(texts: Sequence[str], is_alone: bool, rejected: bool) -> list[Fault]:
    """Tell of the texts of one folder that have no image. `is_alone`: none there has one."""
    if len(texts) < 2 or not is_alone:
        remedy = "Put a PNG, TIFF or JPEG file of the same name beside it, or remove it."
        return [Fault(MISSING, one, "the text has no image", remedy, rejected) for one in texts]
    cause = f"no image is found for any text here, such as {os.path.basename(texts[0])}"
    remedy = (
        "Name each image like its text. If the images lie in another folder, give that as well."
    )
    return [Fault(MISSING, os.path.dirname(texts[0]), cause, remedy, rejected, len(texts))]


def no_index(path: str) -> InputError:
    """Refuse a file that was named as a source, and is none."""
    cause = "this is neither a list of files nor a table of images and text"
    return InputError(path, cause, WHAT_IS_READ)


def page_without_image(file: str, named: str) -> Fault:
    """Tell of a page whose image is not found."""
    cause = f"the page's image {named[:200]!r} is not found" if named else "the page has no image"
    remedy = "Put it beside this file, under that name or this file's, or give its folder as well."
    return Fault(MISSING, file, cause, remedy)


def not_unique(where: str, places: Iterable[str], lines: int = 1) -> Fault:
    """Tell of texts whose images could be those of several folders."""
    cause = f"the images could be those in {' or in '.join(list(places)[:KINDS_NAMED])}"
    remedy = "Give only the texts and the one folder of their images, as two sources."
    return Fault(UNCLEAR, where, cause, remedy, lines=lines)


def found_instead(source: str, inventory: Inventory, lines: int) -> Fault:
    """Say what a folder holds in which nothing pairs up, and `lines` lack a partner."""
    kinds = defaultdict(list)
    for kin in inventory.kin:
        for suffix, file in kin.files.items():
            kinds[suffix].append(file)
    for file in inventory.others:
        kinds[os.path.splitext(file)[1].lower()].append(file)
    commonest = sorted(kinds.items(), key=lambda kind: -len(kind[1]))
    listed = ", ".join(
        f"{counted(len(files), f'{suffix} file'.strip())} ({os.path.relpath(files[0], source)}"
        f"{', ...' if files[1:] else ''})"
        for suffix, files in commonest[:KINDS_NAMED]
    )
    cause = f"nothing pairs up in this folder. It has {listed}" if kinds else "the folder is empty"
    advice = (
        f"{suffix}: {OTHER_KINDS[suffix]}" for suffix, _ in commonest if suffix in OTHER_KINDS
    )
    remedy = next(advice, None) or _remedy_for(inventory.kin)
    return Fault(MISSING if lines else "no ground truth", source, cause, remedy, lines=lines or 1)


def _remedy_for(unpaired: Sequence[Kin]) -> str:
    starts = {found[1] for kin in unpaired if (found := _TEXT_IN_NAME.fullmatch(kin.stem))}
    if len(starts) > 2 and len(starts) > len(unpaired) / 2:
        return (
            "Texts are not taken from the names of files, which lose characters. With TRDG, use "
            "--name_format 2, which also writes labels.txt."
        )
    return f"{WHAT_IS_READ} If texts or images lie in another folder, give that as well."
