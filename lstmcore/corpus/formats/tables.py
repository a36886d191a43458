"""Reading tables of images and text: delimited, also as spreadsheets save them, or JSON."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from pathlib import Path

from lstmcore.corpus.faults import Fault
from lstmcore.corpus.formats.columns import is_heading
from lstmcore.corpus.records import IMAGE_SUFFIXES, Table
from lstmcore.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_COLUMNS = 1000
HEAD_CHARACTERS = 65536
QUOTED_CELL = re.compile(r'(?<![^\t\r\n]) *("(?:[^"]|"")*+") *(?![^\t\r\n])')

_SUFFIX = "(?i:" + "|".join(map(re.escape, IMAGE_SUFFIXES)) + ")"
_SEPARATOR_AFTER = re.compile(rf'{_SUFFIX}"?(?: *([\t,;|])| +\S)')
_LAST_CELL = re.compile(rf'{_SUFFIX}"? *$')
_NAME_AND_REST = re.compile(rf" *(.*?{_SUFFIX})(?:[ \t]+(.*))?")
_FIRST_CELL = re.compile(r'\s*"?([^\s,;|"]+)"?(?: *([\t,;|])| +\S)')
# A comment or a fence above JSON is an error, but one that must be told as an error in JSON.
_JSON_START = re.compile(r'\s*(?:(?:#|//|```).*\s+)?(?:\[\s*)?\{\s*"')
_JSON_IMAGE = re.compile(_SUFFIX + '"')
_NOT_SPACE = re.compile(r"\S")
_ROW_END = re.compile("\r\n?|\n")
_ROWS_SEARCHED = 50

_Record = tuple[int, list[str]]
_IsImage = Callable[[str], bool]


def is_table(start: str, stems: Container[str]) -> bool:
    """Whether most rows at the start of a file have an image and a second cell.

    An image is named with its suffix, or else by one of `stems`.
    """
    if _JSON_START.match(start):
        return bool(_JSON_IMAGE.search(start))
    rows = _first_rows(start)
    votes = _separators(rows) or _separators_after_stems(rows, stems)
    return max(votes.values(), default=0) >= max(len(rows) / 2 - 1, 1)


def read_table(path: Path, content: str, stems: Container[str]) -> Table:
    """Read the rows. Above the first that names an image there may be titles and headings."""
    if _JSON_START.match(content):
        return _table(path, _json_records(path, content), _has_image_suffix)
    rows = _first_rows(content)
    votes = _separators(rows)
    is_image: _IsImage = _has_image_suffix if votes else lambda cell: cell.strip() in stems
    votes = votes or _separators_after_stems(rows, stems)
    separator = votes.most_common(1)[0][0] if votes else ","
    if separator == " ":
        return _table(path, list(_spaced_records(content)), is_image)
    if separator != "\t" and (table := _unquoted_table(path, content, separator, is_image)):
        return table
    quoted = separator != "\t" or _has_quoted_cells(content)
    table = _table(path, list(_csv_records(path, content, separator, quoted)), is_image)
    return table._replace(literal_quotes=not quoted)


def _first_rows(content: str) -> list[str]:
    rows = _ROW_END.split(content[:HEAD_CHARACTERS])
    return [row for row in rows if row.strip(" \t,;|")][:_ROWS_SEARCHED]


def _separators(rows: list[str]) -> Counter[str]:
    """Count what follows or precedes the name of an image."""
    votes: Counter[str] = Counter()
    for row in rows:
        if found := _SEPARATOR_AFTER.search(row):
            votes[found[1] or " "] += 1
            if found[1] and " " in found[0]:  # The mark may be the start of the text.
                votes[" "] += 1
        elif _LAST_CELL.search(row) and (marks := re.findall(r"[\t,;|]", row)):
            votes["\t" if "\t" in marks else marks[-1]] += 1
    return votes


def _separators_after_stems(rows: list[str], stems: Container[str]) -> Counter[str]:
    cells = filter(None, map(_FIRST_CELL.match, rows))
    return Counter(cell[2] or " " for cell in cells if cell[1] in stems)


def _numbered_rows(content: str) -> Iterator[tuple[int, str]]:
    return ((at, row) for at, row in enumerate(_ROW_END.split(content), 1) if row.strip())


def _spaced_records(content: str) -> Iterator[_Record]:
    """Cut each row at the first space after the image's name."""
    for number, row in _numbered_rows(content):
        found = _NAME_AND_REST.fullmatch(row)
        yield number, [found[1], found[2] or ""] if found else row.split(maxsplit=1)


def _unquoted_table(path: Path, content: str, separator: str, is_image: _IsImage) -> Table | None:
    """Read a table of two columns whose writer left separators and quotes in the text bare."""
    records = [(number, row.split(separator, 1)) for number, row in _numbered_rows(content)]
    records = [record for record in records if "".join(record[1]).strip(f" {separator}")]
    first = next((at for at, (_, cells) in enumerate(records) if is_image(cells[0])), len(records))
    body = [cells for _, cells in records[first:]]
    texts = [cells[1].strip() for cells in body if len(cells) == 2 and is_image(cells[0])]
    quoted = [text for text in texts if QUOTED_CELL.fullmatch(text)]
    others = [text for text in texts if not QUOTED_CELL.fullmatch(text)]
    # A quote that is still open at the end of its row goes on in a row that names no image.
    continued = sum(not is_image(cells[0]) and cells[-1].rstrip().endswith('"') for cells in body)
    bare = [text for text in others if separator in text or '"' in text]
    above = [separator.join(cells).split(separator) for _, cells in records[:first]]
    heading = next((cells for cells in reversed(above) if is_heading(cells)), None)
    has_two_columns = len(heading) == 2 if heading else _are_texts(others, len(texts), separator)
    if len(bare) <= continued or not has_two_columns:
        return None
    # Someone may have added a few rows by hand to a table that is otherwise quoted.
    unquote = sum(separator in text or '""' in text[1:-1] for text in quoted) >= len(bare)
    for _, cells in records if unquote else ():
        if QUOTED_CELL.fullmatch(cells[-1]):
            cells[-1] = cells[-1].strip()[1:-1].replace('""', '"')
    table = _table(path, records, is_image)
    if not heading and (count := sum(separator in text for text in bare)):
        cause = f"all that follows the first {separator!r} of a row is taken as its text"
        remedy = "If there is a third column, add a row of headings that names the text's `text`."
        table.faults.append(Fault("bare separators", str(path), cause, remedy, False, count))
    return table._replace(literal_quotes=not unquote)


def _are_texts(unquoted: list[str], rows: int, separator: str) -> bool:
    """Whether the rests of rows are texts, and not several cells: they differ as prose does."""
    counts = [text.count(separator) for text in unquoted]
    if rows - sum(map(bool, counts)) >= rows / 5:
        return True
    is_prose = not any(re.search(rf"{re.escape(separator)}\S", text) for text in unquoted)
    return is_prose and len(set(counts)) > 1


def _csv_records(path: Path, content: str, separator: str, quoted: bool) -> Iterator[_Record]:
    """Yield the number and the cells of each row that is not empty."""
    reader = csv.reader(
        io.StringIO(re.sub(r'(?<=") +(?=\r|\n|\Z)', "", content), newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        remedy = (
            "Put a text that contains quotes in double quotes and write each inner one twice, "
            "or separate the cells by tabs."
        )
        raise InputError(path, f"row {number} cannot be read ({error})", remedy) from error


def _has_quoted_cells(content: str) -> bool:
    """Tell a spreadsheet's TSV, which quotes as CSV does, from one whose quotes are text."""
    cells = QUOTED_CELL.findall(content)
    if sum(cell.count('"') for cell in cells) < content.count('"'):
        return False
    return any('""' in cell or _has_image_suffix(cell[1:-1]) for cell in cells)


def _json_records(path: Path, content: str) -> list[_Record]:
    """Read objects, in a list or one after another, or one object from images to texts."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
    objects, end = [], 0
    try:
        while start := _NOT_SPACE.search(content, end):
            value, end = decoder.raw_decode(content, start.start())
            objects += value if isinstance(value, list) else [value]
        if not all(isinstance(one, dict) for one in objects):
            raise ValueError("a row is not an object")
        if len(objects) == 1 and all(map(_has_image_suffix, objects[0])):
            objects = [{"image": name, "text": text} for name, text in objects[0].items()]
        keys = list(dict.fromkeys(key for one in objects for key in one))
        if len(keys) > MAX_COLUMNS:
            raise ValueError(f"there are more than {MAX_COLUMNS:,} different keys")
        return list(enumerate([keys, *([_cell(one.get(key)) for key in keys] for one in objects)]))
    except (ValueError, RecursionError) as error:
        remedy = 'Write one object a row, as in {"file_name": "a.png", "text": "Rain fell"}.'
        raise InputError(path, f"the JSON cannot be read ({error})", remedy) from error


def _cell(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _table(path: Path, records: list[_Record], is_image: _IsImage) -> Table:
    """Tell titles, headings and rows apart, and bring the rows to one width."""
    first = next((at for at, (_, cells) in enumerate(records) if any(map(is_image, cells))), None)
    if first is None or all(len(cells) < 2 for _, cells in records):
        remedy = "Write the name with its suffix, then a tab, comma or semicolon, then the text."
        raise InputError(path, "no row has both an image's name and a text", remedy)
    above, body = records[:first], records[first:]
    images = {(at, cell) for _, cells in body for at, cell in enumerate(cells) if is_image(cell)}
    # A second column of images, such as the pages, repeats its names.
    counts = Counter(at for at, _ in images)
    image_at = max(sorted(counts), key=counts.__getitem__)
    widths = (len(row) for _, row in body if len(row) > image_at and is_image(row[image_at]))
    width = min((width for width in widths if width > 1), default=2)

    heading = next((cells for _, cells in reversed(above) if is_heading(cells)), None)
    faults = []
    for number, cells in above:
        if cells is not heading:
            cause = "this row names no image and is taken for a heading"
            faults.append(
                Fault("not read", f"{path}:{number}", cause, "Check that it is one.", False)
            )
    if not heading and above and len(above[-1][1]) == width:
        heading = above[-1][1]
    width = max(len(heading) if heading else width, image_at + 1)
    if width > MAX_COLUMNS:
        cause = f"the table has more than {MAX_COLUMNS:,} columns"
        raise InputError(path, cause, "Keep those of the images and the texts.")
    rows = []
    for number, cells in body:
        if any(cell.strip() for cell in cells[width:]):
            cause = f"the row has {len(cells)} cells, but the table has {width} columns"
            remedy = "Put a text that contains the separator in double quotes."
            faults.append(Fault("bad row", f"{path}:{number}", cause, remedy))
        elif cells != heading:
            rows.append((number, cells[:width] + [""] * (width - len(cells))))
    return Table(heading and heading + [""] * (width - len(heading)), image_at, rows, faults)


def _has_image_suffix(cell: str) -> bool:
    return cell.strip().lower().endswith(IMAGE_SUFFIXES)
