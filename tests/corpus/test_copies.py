"""A line that is given twice counts once, and lines that only look alike stay."""

from unittest import mock

import numpy as np
import pytest
from PIL import Image

from lstmcore.config.render import RenderSettings
from lstmcore.corpus.shapes import Ink
from lstmcore.corpus.splitting import TRAIN, VALIDATION
from lstmcore.rendering.job import render_lines
from tests.corpus.helpers import read, survey
from tests.corpus.writers import alto_xml, page_of, page_xml, pages, pairs, put
from tests.samples import line_image, random_texts, write_lines

WORDS = ["morning", "window", "Bridge", "quickly", "seventy", "market"]
TEXTS = [f"{text} and {n} more words" for n, text in enumerate(random_texts(10, words=WORDS))]
LINES = [(text, line_image(text, n)) for n, text in enumerate(TEXTS)]


def changed(change):
    return [(text, change(pixels)) for text, pixels in LINES]


def binarised(pixels):
    return np.where(pixels < 140, 0, 255).astype(np.uint8)


def smaller(pixels):
    return np.asarray(
        Image.fromarray(pixels).resize((pixels.shape[1] * 3 // 4, len(pixels) * 3 // 4))
    )


def recut(pixels):
    return np.pad(binarised(pixels), ((3, 1), (9, 2)), constant_values=255)


@pytest.mark.parametrize(
    ("first", "second", "change"),
    [
        (pairs(), pairs(), binarised),
        (pairs(), pairs(), smaller),
        (pages(page_xml), pairs(), recut),
        (pages(page_xml), pages(alto_xml), binarised),
    ],
)
def test_copies_count_once_and_stay_on_one_side(tmp_path, first, second, change):
    first(tmp_path / "a", LINES)
    second(tmp_path / "b", changed(change))
    assert sorted(member.line.text for member in survey(tmp_path).members) == sorted(TEXTS)
    kept = survey(tmp_path, data__keep_copies=True, data__validation_share=0.5).members
    assert len(kept) == 20 and len({(member.line.text, member.role) for member in kept}) == 10
    counts = survey(tmp_path / "a", test_data=[tmp_path / "b"]).summary()
    assert (counts["test"], counts["rejected_by_kind"]) == (10, {"also held out": 10})


def test_a_cut_line_that_was_corrected_takes_the_place_of_the_pages(tmp_path):
    pages(page_xml)(tmp_path, [(text.replace("words", "worcls"), one) for text, one in LINES])
    put(tmp_path / "lines" / "p0_001.png", recut(LINES[1][1]))
    put(tmp_path / "lines" / "p0_001.gt.txt", TEXTS[1])
    found = survey(tmp_path)
    assert len(found.members) == 10 and TEXTS[1] in {member.line.text for member in found.members}
    assert found.summary()["doubtful_by_kind"]["conflicting texts"] == 1


def test_a_running_head_is_no_copy(tmp_path):
    for n in range(3):
        head = "The History of the Town", line_image("The History of the Town", n)
        page, boxes = page_of([head, LINES[n]])
        put(tmp_path / f"{n}.png", page)
        put(tmp_path / f"{n}.xml", page_xml("", page, boxes))
    assert len(survey(tmp_path).members) == 6


def test_repeated_words_are_no_copies_and_the_search_is_linear(tmp_path):
    rng = np.random.default_rng(0)
    noise = [rng.integers(0, 256, (8, 300), np.uint8) for _ in range(200)]
    pairs()(tmp_path, [(TEXTS[0], pixels) for pixels in noise])
    with mock.patch.object(
        Ink, "correlation", autospec=True, side_effect=Ink.correlation
    ) as compare:
        assert len(survey(tmp_path).members) == 200
    assert 200 < compare.call_count < 200 * 10
    assert len(survey(write_lines(tmp_path / "words", ["same"] * 60)).members) == 60


def test_real_pages_and_their_binarised_boxes_are_one(public_data, tmp_path):
    page = public_data / "page" / "GT-PAGE" / "clauren_mimil_1815_0031.xml"
    lines = read(page, cut="box")[0]
    grey = [np.asarray(Image.fromarray(line.image()).convert("L")) for line in lines]
    pairs()(tmp_path, [(line.text, binarised(one)) for line, one in zip(lines, grey, strict=True)])
    assert len(survey(page, tmp_path).members) == len(lines)


def sides(found):
    return [
        {one.line.text for one in found.members if one.role == role} for role in (TRAIN, VALIDATION)
    ]


def test_a_text_that_is_rendered_again_stays_on_one_side(tmp_path):
    text = put(tmp_path / "text.txt", "\n".join(TEXTS))
    render_lines(RenderSettings(text=[text], lines=40, shuffled_share=0), 0, tmp_path / "out", 1)
    for found in (survey(tmp_path / "out"), survey(rendered=[tmp_path / "out"])):
        train, validation = sides(found)
        assert len(found.members) == 40 and validation and not train & validation


@pytest.mark.parametrize("pattern", ["#", "always the same"])
def test_renderings_of_single_signs_or_of_one_text_all_train(tmp_path, pattern):
    render_lines(RenderSettings(patterns=[pattern], lines=80), 0, tmp_path, 1)
    train, validation = sides(survey(tmp_path))
    assert validation and validation <= train


def test_other_generators_get_a_remark_whose_remedy_works(tmp_path):
    write_lines(tmp_path, TEXTS * 4)
    assert "same text" in survey(tmp_path).summary()["doubtful_by_kind"]
    train, validation = sides(survey(tmp_path, data__split_by="text"))
    assert validation and not train & validation
