"""The folders of `inputs/`, each a sample of a kind of ground truth that is easily misread."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lstmcore.corpus.records import Handling
from lstmcore.corpus.sources import read_lines
from tests.corpus.helpers import survey

INPUTS = Path(__file__).parent / "inputs"
SAMPLE = [f"line number {n} of the sample page" for n in range(1, 51)]
TWENTY = [row.split("\t")[1] for row in (INPUTS / "txt-table/rec_gt.txt").read_text().splitlines()]
LEGACY = (
    "we Monday window market|and when lazy river|was and we London|paper when market jumped|"
    "the bread salt market|salt quick when garden|Bridge market was salt|we near the lazy|"
    "came paper with salt|garden yellow market dogs|high over came Bridge|was market foxes Bridge"
)


@pytest.mark.parametrize(
    ("name", "texts", "rejected"),
    [
        ("page-and-alto", SAMPLE, {}),
        ("uncorrected-ocr", SAMPLE[:2], {"not transcribed": 4}),
        ("padded-image", [], {"wrong page size": 50}),
        ("upside-down", SAMPLE[:4], {}),
        ("hyphen", ["a bro-", "ken word"], {}),
        ("word-texts", ["rain, and snow."], {}),
        ("rtl-brackets/box", ["אמר (שלום) והלך"], {}),
        ("rtl-brackets/txt", ["אמר (שלום) והלך"], {}),
        ("label-column", ["Rain fell", "plain line here"], {}),
        ("missing-image/test", ["Cafe"], {"missing partner": 1}),
        ("makebox", ['Rain fell; and "snow" too', "plain line here"], {}),
        (
            "trimmed-box",
            ["Größe der Straße, 1805", 'Rain fell; and "snow" too', "Café 12,50 Mark"],
            {},
        ),
        ("report-beside-lines", ["Rain fell", "plain line here"], {}),
        ("two-rows", [], {"several rows": 20}),
        ("plain-txt", TWENTY, {}),
        ("two-folders", TWENTY, {}),
        ("txt-table", TWENTY, {}),
        ("jsonl", TWENTY, {}),
        ("sister-folder", SAMPLE[:4], {}),
        ("legacy-box", LEGACY.split("|"), {}),
    ],
)
def test_each_input_gives_its_lines(name, texts, rejected):
    found = survey(INPUTS / name)
    assert sorted(member.line.text for member in found.members) == sorted(texts)
    assert found.summary()["rejected_by_kind"] == rejected


def test_the_copy_of_a_page_is_one_remark():
    (remark,) = (one for one in survey(INPUTS / "page-and-alto").faults if one.kind == "duplicate")
    assert remark.where.endswith("alto/p.xml") and "50 lines" in remark.cause


def test_a_padded_image_is_refused_with_both_sizes():
    (fault,) = survey(INPUTS / "padded-image").faults
    assert "700 x 2100" in fault.cause and "700 x 2150" in fault.cause


@pytest.mark.parametrize(("name", "count"), [("upside-down", 4), ("turned-region", 24)])
def test_turned_lines_are_upright_for_tesseract(tmp_path, tesseract, stock_model, name, count):
    lines = list(read_lines([INPUTS / name], Handling()))
    assert len(lines) == count
    files = [tmp_path / f"{number}.png" for number in range(4)]
    for line, file in zip(lines, files, strict=False):
        Image.fromarray(np.pad(line.image(), 8, constant_values=255)).save(file)
    assert tesseract(stock_model("eng"), files, psm=7)[:4] == [line.text for line in lines[:4]]
