"""One corpus gives the same lines and the same split, however it is laid out."""

from functools import cache

import numpy as np
import pytest

from lstmcore.corpus.faults import NO_LOSS
from lstmcore.corpus.scan import scan_all
from lstmcore.corpus.splitting import TRAIN, VALIDATION
from tests.corpus.helpers import survey
from tests.corpus.writers import LAYOUTS
from tests.samples import line_image, random_texts

WORDS = ["Größe", "rain,", '"snow"', "a;b", "1,50", "007", "<i>&", "it's", "(so)", "x|y", "end."]


@cache
def corpus(seed):
    texts = random_texts(12, seed, words=WORDS)
    return [
        (text, np.pad(line_image(text, [seed, n]), 4, constant_values=255))
        for n, text in enumerate(texts)
    ]


def outcome(*sources, seed):
    found = survey(*sources, seed=seed, data__validation_share=0.3)
    assert [str(one) for one in found.faults if one.rejected and one.kind not in NO_LOSS] == []
    return sorted((one.line.text, one.line.digest, one.role) for one in found.members)


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_lines_and_split(tmp_path, layout, seed):
    LAYOUTS["tesstrain"](tmp_path / "a" / "gt", corpus(seed))
    expected = outcome(tmp_path / "a" / "gt", seed=seed)
    assert [text for text, _, _ in expected] == sorted(text for text, _ in corpus(seed))
    assert {role for _, _, role in expected} == {TRAIN, VALIDATION}
    LAYOUTS[layout](tmp_path / "b" / "gt", corpus(seed))
    assert outcome(tmp_path / "b" / "gt", seed=seed) == expected


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_files_that_a_scan_lists_are_all_that_matter(tmp_path, layout):
    LAYOUTS[layout](tmp_path, corpus(0))
    expected, listed = outcome(tmp_path, seed=0), next(scan_all([tmp_path])).files()
    for file in tmp_path.rglob("*"):
        if file.is_file() and str(file) not in listed:
            file.unlink()
    assert outcome(tmp_path, seed=0) == expected


@pytest.mark.parametrize(
    ("layout", "sources"),
    [
        ("sister folders", ["transcriptions", "lines"]),
        ("sister folders", ["lines/*", "transcriptions/*"]),
        ("plain texts", ["*.png"]),
        ("plain texts", ["*.txt"]),
        ("TRDG", ["labels.txt"]),
        ("bare names", ["gt.lst"]),
        ("names without suffixes", ["text"]),
        ("docTR", ["labels.json"]),
        ("ALTO in a sister folder", ["alto"]),
        ("ALTO in a sister folder", ["alto/*"]),
        ("OCR-D", ["mets.xml"]),
        ("OCR-D", ["GT"]),
        ("OCR4all", ["processing"]),
        ("METS with ALTO", ["text"]),
    ],
)
def test_the_parts_of_a_layout_can_be_named(tmp_path, layout, sources):
    LAYOUTS[layout](tmp_path, corpus(0))
    paths = [path for source in sources for path in sorted(tmp_path.glob(source))]
    assert outcome(*paths, seed=0) == outcome(tmp_path, seed=0)
