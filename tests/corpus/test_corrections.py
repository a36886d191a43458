"""The table of corrections, in `check`, `train` and `evaluate` alike."""

import random
import shutil

import pytest

from lstmcore import api
from lstmcore.corpus.corrections import Correction, read_corrections, write_corrections
from lstmcore.errors import LstmcoreError
from tests.corpus.helpers import survey
from tests.samples import write_lines
from tests.transcribe.conftest import TOY

TEXTS = ["11", "22", "33", "44"]


@pytest.fixture
def folder(tmp_path):
    return write_lines(tmp_path / "book", TEXTS)


@pytest.fixture
def table(folder, tmp_path):
    rows = [
        Correction(f"{folder}/0000.gt.txt", "correct", "11", "17"),
        Correction(f"{folder}/0001.gt.txt", "exclude", "22"),
    ]
    write_corrections(tmp_path / "corrections.tsv", rows)
    return tmp_path / "corrections.tsv"


def texts_of(found):
    return [member.line.text for member in found.members]


def kinds_of(found):
    return [fault.kind for fault in found.faults if "orrect" in fault.kind or fault.rejected]


def test_lines_are_corrected_and_excluded_in_training_and_scoring(folder, table):
    found = survey(folder, data__corrections=table)
    assert (texts_of(found), kinds_of(found)) == (["17", "33", "44"], ["excluded", "corrected"])
    assert found.obstacle() is None
    scored = api.evaluate(TOY, folder, data={"corrections": table}, cores=1)
    assert [line.truth for line in scored.results] == ["17", "33", "44"]


def test_a_row_follows_its_folder_and_never_hits_a_namesake(folder, table, tmp_path):
    other = write_lines(tmp_path / "other", TEXTS, seed=1)
    moved = shutil.move(folder, tmp_path / "new" / "book")
    assert texts_of(survey(other, moved, data__corrections=table)) == [*TEXTS, "17", "33", "44"]
    found = survey(other, shutil.move(moved, tmp_path / "renamed"), data__corrections=table)
    assert (texts_of(found), kinds_of(found)) == (2 * TEXTS, 2 * ["unused correction"])


def test_an_edit_of_the_source_wins(folder, table):
    (folder / "0000.gt.txt").write_text("17")
    (folder / "0001.gt.txt").write_text("27")
    found = survey(folder, data__corrections=table)
    assert (texts_of(found), kinds_of(found)) == (["17", "27", "33", "44"], ["unused correction"])


def test_later_replacements_hold_for_corrections_too(folder, table):
    found = survey(folder, data__corrections=table, data__replace={"1": "I", "2": "Z"})
    assert texts_of(found) == ["I7", "33", "44"]


def test_a_copy_does_not_take_the_place_of_an_excluded_line(folder, table, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert texts_of(survey(folder, copy, data__corrections=table)) == ["17", "33", "44"]


def test_any_text_comes_back_and_none_is_a_formula(tmp_path):
    rng = random.Random(0)
    texts = ["".join(rng.choices("'\"=+-@,;\\aſא", k=rng.randint(1, 4))) for _ in range(500)]
    rows = [Correction(f"-{at}", "correct", text, text[::-1]) for at, text in enumerate(texts)]
    write_corrections(table := tmp_path / "table.tsv", rows)
    assert read_corrections(table) == rows
    assert not any(f'\t"{sign}' in table.read_text("utf-8") for sign in "=+-@")


def test_a_table_as_a_spreadsheet_saves_it(table):
    rows = read_corrections(table)
    plain = table.read_text().replace('"', "").replace("exclude\t22\t", "Exclude\t22")
    table.write_bytes(f"{plain}\t\t\t\n\n".replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_corrections(table) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("line,action,was,text\n", "no column 'line'"),
        ("line\taction\twas\ttext\na\tdrop\t1\n", r"tsv:2: the action is 'drop'"),
        ("line\taction\twas\ttext\na\tcorrect\t1\t\n", r"tsv:2: the text is empty"),
        ("line\taction\twas\ttext\na\texclude\t1\na\tcorrect\t1\t2\n", r"tsv:3: an earlier row"),
        ('line\taction\twas\ttext\na\tcorrect\t1\t"so\n', "cannot be read"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, content, message):
    (table := tmp_path / "table.tsv").write_text(content)
    with pytest.raises(LstmcoreError, match=message):
        read_corrections(table)
