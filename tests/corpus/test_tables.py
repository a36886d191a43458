import csv
import random

import pytest

from lstmcore.corpus.scan import scan_all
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
    assert len(next(scan_all([folder / "lines.csv"])).files()) == 4


@pytest.mark.parametrize("separator", ",;")
def test_whatever_the_csv_module_writes_is_read_back(folder, separator):
    rng = random.Random(0)
    wanted = ["".join(rng.choices("a\"',;|\\#", k=rng.randint(1, 6))) for _ in range(100)]
    with (folder / "t.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(("img/0001.png", text) for text in wanted)
    assert texts(folder / "t.csv") == wanted


def test_bad_rows_are_rejected_by_number(folder):
    table = folder / "t.csv"
    table.write_text("img/0000.png\t007\nimg/0001.png\ta\tb\nimg/0009.png\tc\nimg/0002.png\n")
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
        (b'1,img/0000.png,"Oh," she said\n', "row 1 cannot be read"),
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


@pytest.mark.parametrize(
    ("heading", "column"),
    [
        ("text,ground_truth", 2),
        ("GT,text", 1),
        ("label,text", 2),
        ("label,writer", 1),
        ("ocr,Zeile", 2),
        ("text,transcription", None),
        ("label,Abschrift", None),
        ("ocr,prediction", None),
    ],
)
def test_the_column_is_taken_if_it_is_certain_and_else_asked_for(folder, heading, column):
    table = folder / "t.csv"
    table.write_text(f"image,{heading}\nimg/0000.png,1,2\nimg/0001.png,1,2\n")
    if column:
        assert texts(table) == [str(column)] * 2
    else:
        lines, (fault,) = read(table)
        assert (lines, fault.lines) == ([], 2) and "data.text_column" in fault.remedy
        assert all(name in fault.cause for name in heading.split(","))
    for answer in (heading.split(",")[1].upper(), "3"):
        assert texts(table, text_column=answer) == ["2", "2"]


@pytest.mark.parametrize("row", ["007,page one", "007,12"])
def test_a_third_column_without_a_heading_is_not_taken_for_text(folder, row):
    (folder / "t.csv").write_text(f"img/0000.png,{row}\nimg/0001.png,{row}\n")
    assert [fault.kind for fault in read(folder / "t.csv")[1]] == ["unclear column"]


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_whatever_is_written_without_quoting_is_read_back(folder, separator):
    for seed in range(10):
        rng = random.Random(seed)
        wanted = [" ".join("".join(rng.choices('ab",;', k=3)) for _ in "12") for _ in range(20)]
        rows = [f"img/0001.png{separator}{text}" for text in wanted]
        (folder / "t.txt").write_text("\n".join([f"filename{separator}words", *rows]))
        assert texts(folder / "t.txt") == wanted


def test_a_row_added_by_hand_leaves_the_others_quoted(folder):
    (folder / "t.csv").write_text('img/0000.png,"a, b"\nimg/0001.png,c, d\nimg/0002.png,"e, f"\n')
    assert texts(folder / "t.csv") == ["a, b", "c, d", "e, f"]


def test_json_keeps_numbers_as_written_and_names_its_faults(folder):
    table = folder / "t.jsonl"
    table.write_text('{"image": "img/0000.png", "text": 1.50, "boxes": [[1, 2]]}\n\n')
    assert texts(table) == ["1.50"]
    for content in ('{"image": "img/0000.png"}\n{"image": ', '{"img/0000.png":' + "[" * 10**5):
        table.write_text(content)
        with pytest.raises(LstmcoreError, match="JSON cannot be read"):
            read(table)
