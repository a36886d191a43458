"""Texts and images that lie apart, and what is said when they cannot be paired."""

import shutil

import pytest

from lstmcore.corpus.faults import Fault, listing
from tests.corpus.helpers import read, survey, texts
from tests.corpus.writers import LAYOUTS, alto_xml, images, mets, page_xml, pages, pairs, put, table
from tests.samples import line_image


def lines_of(*words):
    return [(word, line_image(word)) for word in words]


TRAIN, TEST = lines_of("one", "two", "three"), lines_of("four", "five", "six")


def is_paired_rightly(found):
    known = dict(TRAIN + TEST)
    return all(line.image().tobytes() == known[line.text].tobytes() for line in found)


@pytest.mark.parametrize(
    ("image", "text"),
    [("{}/img", "{}/gt"), ("img/{}", "gt/{}"), ("{}_images", "{}_labels"), ("{}", "{}/gt")],
)
def test_sets_with_the_same_names_never_take_each_others_images(tmp_path, image, text):
    for name, lines in (("train", TRAIN), ("test", TEST)):
        pairs(image.format(name), text.format(name))(tmp_path, lines)
    (tmp_path / image.format("test") / "1.png").unlink()
    (tmp_path / text.format("train") / "1.gt.txt").unlink()
    found, faults = read(tmp_path)
    assert len(found) == 4 and is_paired_rightly(found)
    assert [fault.kind for fault in faults] == ["missing partner"] * 2
    shutil.rmtree(tmp_path / image.format("test"))
    assert sorted(line.text for line in read(tmp_path)[0]) == ["one", "three"]


def test_a_folder_of_pairs_lends_no_image(tmp_path):
    pairs("train", "train")(tmp_path, TRAIN)
    (tmp_path / "train" / "1.gt.txt").unlink()
    put(tmp_path / "test" / "1.gt.txt", "five")
    assert [line.text for line in read(tmp_path)[0]] == ["one", "three"]


@pytest.mark.parametrize(
    ("write", "source"),
    [
        (pairs("a", "gt"), "gt"),
        (table("labels.txt", "{}.png\t{}".format, "a"), "labels.txt"),
        (pages(alto_xml, "gt/{}.xml", "a/{}.png"), "gt"),
    ],
)
def test_two_folders_of_images_are_never_guessed_between(tmp_path, write, source):
    write(tmp_path, TRAIN)
    images(tmp_path / "b", TEST)
    found, (fault,) = read(tmp_path)
    assert (found, fault.kind, fault.lines) == ([], "unclear partner", 3)
    assert f"{tmp_path / 'a'} or in {tmp_path / 'b'}" in fault.cause
    found, faults = read(tmp_path / source, tmp_path / "a")
    assert len(found) == 3 and is_paired_rightly(found) and not faults


def test_lists_find_the_subfolders_of_their_own_names(tmp_path):
    for name, lines in (("train", TRAIN), ("test", TEST)):
        table(f"{name}.txt", "{}.png\t{}".format, name)(tmp_path, lines)
    found, faults = read(tmp_path)
    assert len(found) == 6 and is_paired_rightly(found) and not faults


@pytest.mark.parametrize(
    "rival", [pairs("img", "ocr", ".txt"), table("t.tsv", "img/{}.png\t{}".format, "img")]
)
def test_two_sets_of_texts_are_never_guessed_between(tmp_path, rival):
    pairs("img", "checked", ".txt")(tmp_path, TRAIN)
    rival(tmp_path, [("0ne", TRAIN[0][1]), *TRAIN[1:]])
    found = survey(tmp_path)
    assert [member.line.text for member in found.members] == ["two", "three"]
    assert found.summary()["rejected_by_kind"] == {"conflicting texts": 1}


@pytest.mark.parametrize(("heading", "truth"), [("text", "table"), ("writer", "one")])
def test_a_heading_decides_between_a_table_and_plain_texts(tmp_path, heading, truth):
    pairs(text_suffix=".txt")(tmp_path, TRAIN[:1])
    put(tmp_path / "t.csv", f"file,{heading}\n0.png,table\n")
    assert [line.text for line in read(tmp_path)[0]] == [truth]


@pytest.mark.parametrize("suffix", [".txt", ".pred.txt"])
def test_ocr_beside_corrected_lines_is_not_truth(tmp_path, suffix):
    pairs(text_suffix=suffix)(tmp_path, TRAIN)
    put(tmp_path / "0.gt.txt", "corrected")
    (line,), (fault,) = read(tmp_path)
    assert (line.text, fault.kind, fault.lines) == ("corrected", "not transcribed", 2)


@pytest.mark.parametrize("folder", ["lines", "ocr"])
def test_ocr_does_not_fill_the_gaps_of_a_folder_of_truth(tmp_path, folder):
    pairs("lines", folder, ".txt")(tmp_path, TRAIN)
    put(tmp_path / "gt" / "0.gt.txt", "corrected")
    assert [line.text for line in read(tmp_path)[0]] == ["corrected"]


@pytest.mark.parametrize("label", ["0 0.512 0.430 0.201 0.100", "1,2,90,2,90,30,1,30,word"])
def test_labels_of_other_tasks_are_not_transcriptions(tmp_path, label):
    pairs("images", "labels", ".txt")(tmp_path, [(label, TRAIN[0][1])])
    assert [fault.kind for fault in read(tmp_path)[1]] == ["not a transcription"]


def test_a_workspace_of_ocr_is_read_only_if_its_folder_is_named(tmp_path):
    pages(page_xml, "ocr/p{}.xml")(tmp_path, TRAIN)
    put(tmp_path / "mets.xml", mets({"IMG": ["p0.png"], "OCR-D-OCR-TESS": ["ocr/p0.xml"]}))
    found, (fault,) = read(tmp_path)
    assert not found and "OCR-D-OCR-TESS" in fault.cause
    assert len(texts(tmp_path / "ocr")) == 3


@pytest.mark.parametrize(
    ("names", "cause", "remedy"),
    [
        (["a.png", "b.png", "a_gt.doc"], "2 .png files (a.png, ...), 1 .doc file", "table"),
        (["data/train.parquet"], "1 .parquet file (data/train.parquet)", "Save its images"),
        (["lines.xlsx", "a.png"], ".xlsx", "as CSV"),
        (["a.gt.txt", "b.gt.txt"], "2 .gt.txt files", "another folder"),
        (["rain fell_0.jpg", "snow_1.jpg", "hail_2.jpg"], "3 .jpg", "--name_format 2"),
    ],
)
def test_when_nothing_pairs_up_one_message_says_what_is_there(tmp_path, names, cause, remedy):
    for name in names:
        put(tmp_path / name, "x")
    (fault,) = read(tmp_path)[1]
    assert fault.rejected and cause in fault.cause and remedy in fault.remedy


def test_an_unreadable_table_answers_for_its_images(tmp_path):
    LAYOUTS["TRDG"](tmp_path, TRAIN)
    (tmp_path / "labels.txt").write_text("0.png one\n1.png two\n", "utf-16")
    (fault,) = read(tmp_path)[1]
    assert "not UTF-8" in fault.cause and fault.lines == 3


def test_the_commonest_cause_comes_first_and_is_told_once():
    rare = Fault("a", "x", "rare", "Mend.")
    same = [Fault("b", name, "common", "Redo.") for name in "yz"]
    page = Fault("c", "p", "lost", "Find.", lines=40)
    assert list(listing([rare.as_remark(), rare, *same, page])) == [
        *("Rejected, c: 40", "  p (40 lines): lost.", "  -> Find."),
        *("Rejected, b: 2", "  In each of these, common:", "    y", "    z", "  -> Redo."),
        *("Rejected, a: 1", "  x: rare.", "  -> Mend."),
        *("Doubtful, a: 1", "  x: rare.", "  -> Mend."),
    ]
