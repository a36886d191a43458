"""Which column of a table holds the transcriptions, and whether they are any."""

import re
from collections.abc import Iterable, Sequence

from lstmcore.corpus.records import IMAGE_SUFFIXES, Table
from lstmcore.errors import InputError

# Headings, in lower case and without spaces or punctuation.
_TRUTH = {"groundtruth", "gt", "truth", "gttext", "groundtruthtext"}
_TEXT = {
    *("text", "transcription", "transcript", "corrected", "correction", "correctedtext"),
    *("transkription", "texte", "texto", "testo", "tekst", "transcripción", "trascrizione"),
}
_PERHAPS_TEXT = {"label", "labels", "words", "word", "sentence", "caption"}
_OTHER = {
    *("file", "filename", "filepath", "path", "image", "imagepath", "imagename", "img"),
    *("id", "index", "split", "set", "page", "line", "width", "height", "source", "url"),
    *("font", "language", "lang", "writer", "author", "date", "year", "license", "licence"),
    *("confidence", "conf", "score", "ocr", "ocrtext", "prediction", "predicted", "pred"),
    *("note", "notes", "remark", "remarks", "comment", "comments", "status"),
}

# What the label files of other tasks hold where a transcription would stand.
_ANNOTATIONS = {
    r'\[?\s*\{\s*".*\}\s*\]?': "JSON",
    r"[0-9]+(?: [01]\.[0-9]{3,}){4,}": "a box for object detection",
    r"(?:-?[0-9]+,){8}.*": "the corners of a box",
    r"(?:ok|err)(?: -?[0-9]+){5,6} .*": "a record of the IAM database",
    r"(?:\S )+<space> .*": "text that is spelt out with <space>",
}
_ANNOTATION = re.compile("|".join(f"({pattern})" for pattern in _ANNOTATIONS), re.DOTALL)
ROWS_SAMPLED = 100
PLAIN_TEXT_WANTED = "Give line images, each with its plain text."


def is_heading(cells: list[str]) -> bool:
    """Whether a row has a heading that tables of lines often have."""
    names = set(map(_name, cells))
    return len(cells) > 1 and any(names & known for known in (_TRUTH, _TEXT, _PERHAPS_TEXT, _OTHER))


def names_its_text(table: Table) -> bool:
    """Whether a heading says that the table has transcriptions."""
    return not (_TRUTH | _TEXT | _PERHAPS_TEXT).isdisjoint(map(_name, table.heading or ()))


def chosen_column(table: Table, wanted: str) -> int | None:
    """Find a column by its heading or its number, counted from 1."""
    headings = [cell.strip().casefold() for cell in table.heading or ()]
    numbers = [str(at + 1) for at in range(len(table.rows[0][1]))]
    wanted = wanted.strip().casefold()
    found = next((names.index(wanted) for names in (headings, numbers) if wanted in names), None)
    return None if found == table.image_at else found


def text_column(table: Table, where: str) -> int:
    """Return the column of the transcriptions if that is certain, and ask otherwise."""
    columns = list(zip(*(cells for _, cells in table.rows), strict=True))
    names = [_name(cell) for cell in table.heading or [""] * len(columns)]
    others = [at for at in range(len(columns)) if at != table.image_at]
    filled = [at for at in others if any(map(str.strip, columns[at]))]
    likely = [at for at in others if names[at] in _TRUTH]
    likely = likely or [at for at in others if names[at] in _TEXT]
    likely = likely or [
        at
        for at in filled or others[:1]
        if names[at] not in _OTHER and not _are_images(columns[at])
    ]
    if len(likely) > 1 and any(names[at] in _PERHAPS_TEXT for at in likely):
        likely = [at for at in likely if names[at]]  # A data frame's index has no heading.
    if filled and set(likely).isdisjoint(filled):
        likely = others  # An empty column of truth beside a full one may not be corrected yet.
    elif len({columns[at] for at in likely}) == 1:
        return likely[0]
    choices = {
        (table.heading and table.heading[at].strip()) or str(at + 1): columns[at][0][:30]
        for at in likely
    }
    listed = ", ".join(f"{name} ({example!r})" for name, example in list(choices.items())[:10])
    cause = f"it is not certain which column holds the transcription: {listed}"
    raise InputError(where, cause, "Name it with --set data.text_column=HEADING, or its number.")


def annotation_in(texts: Sequence[str]) -> str | None:
    """Say what these texts are, if most of them are labels of some other task."""
    found = [match for text in texts if (match := _ANNOTATION.fullmatch(text.strip()))]
    if len(found) <= len(texts) / 2:
        return None
    return list(_ANNOTATIONS.values())[(found[0].lastindex or 1) - 1]


def only_annotations(table: Table) -> str | None:
    """Say what a table holds, if that is nothing but images and labels of some other task."""
    pairs = [cells for _, cells in table.rows[:ROWS_SAMPLED] if len(cells) == 2]
    return annotation_in([cells[1 - table.image_at] for cells in pairs])


def _name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _are_images(cells: Iterable[str]) -> bool:
    return all(cell.strip().lower().endswith(IMAGE_SUFFIXES) for cell in cells)
