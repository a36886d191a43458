import csv
import random

import pytest

from lstmcore.corpus.scan import Scan
from lstmcore.errors import LstmcoreError
from tests.corpus.helpers import read, texts
from tests.samples import write_lines

TEXTS = ["007", 'He said, "no"; twice', "=1+1"]


@pytest.fixture
def folder(tmp_path):
    for text in write_lines(tmp_path / "img", TEXTS).glob("*.gt.txt"):
        text.unlink()
    return tmp_path


@pytest.mark.parametrize(
    "content",
    [
        'img/0000.png\t007\nimg/0001.png\tHe said, "no"; twice\nimg/0002.png\t=1+1',
        'img/0000.png\t007\r\nimg/0001.png\t"He said, ""no""; twice"\r\nimg/0002.png\t=1+1\r\n',
        'file,text\nimg/0000.png,007\nimg/0001.png,"He said, ""no""; twice"\nimg/0002.png,=1+1\n',
        "\ufeffsep=;\nMy lines;;\n;;\nId;Text;Image\n1;007;img\\0000.png\n;;\n"
        '2;"He said, ""no""; twice";img\\0001.png\n3;=1+1;img\\0002.png\n',
    ],
)
def test_tables_as_people_save_them(folder, content):
    (folder / "lines.csv").write_bytes(content.encode())
    assert texts(folder / "lines.csv") == TEXTS
    assert texts(folder) == TEXTS
    assert len(Scan(folder / "lines.csv").files()) == 4


@pytest.mark.parametrize("separator", ",;")
def test_whatever_the_csv_module_writes_is_read_back(folder, separator):
    rng = random.Random(0)
    wanted = ["".join(rng.choices("a\"',;|\\#", k=rng.randint(1, 6))) for _ in range(100)]
    with (folder / "t.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(("img/0001.png", text) for text in wanted)
    assert texts(folder / "t.csv") == wanted


def test_bad_rows_are_rejected_by_number(folder):
    table = folder / "t.csv"
    table.write_text("img/0000.png,007\nimg/0001.png,a, b\nimg/0009.png,c\nimg/0002.png\n")
    lines, faults = read(table)
    assert [line.text for line in lines] == ["007"]
    assert {fault.where: fault.kind for fault in faults} == {
        f"{table}:2": "bad row",
        f"{table}:3": "missing partner",
        f"{table}:4": "empty text",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"img/0000.png,007,page one\n", "names its column `text`"),
        (b'img/0000.png,"Oh," she said\n', "row 1 cannot be read"),
        (b"img/0000.png,caf\xe9\n", "not UTF-8"),
        (b"a,b\n", "no row has both"),
    ],
)
def test_an_ambiguous_table_is_refused(folder, content, message):
    (folder / "t.csv").write_bytes(content)
    with pytest.raises(LstmcoreError, match=message):
        read(folder / "t.csv")


def test_a_line_break_in_one_quoted_cell_spoils_no_other(folder):
    (folder / "t.tsv").write_text('img/0000.png\t"a\nb"\nimg/0001.png\t"""No"", he said"\n')
    lines, (fault,) = read(folder / "t.tsv")
    assert [line.text for line in lines] == ['"No", he said'] and fault.kind == "multi-line text"


def test_a_table_of_something_else_does_not_replace_the_texts(tmp_path):
    write_lines(tmp_path, ["one"])
    (tmp_path / "sources.csv").write_text("0000.png,scanned in May\n")
    lines, (remark,) = read(tmp_path)
    assert [line.text for line in lines] == ["one"] and remark.kind == "not read"
