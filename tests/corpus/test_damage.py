"""Damage to any file of any layout gives faults, and never an exception."""

import random

import pytest

from tests.corpus.helpers import survey
from tests.corpus.writers import LAYOUTS
from tests.samples import line_image

LINES = [(text, line_image(text)) for text in ("one, two", '"three"', "4")]
PIECES = [*"\t\n,; \"'<>{}[]/.\\-0", "9" * 9, "\\ud800", "\\u0000", "<![x[", ".png", "", "", ""]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_damaged_files_give_faults_that_can_be_printed(tmp_path, layout):
    LAYOUTS[layout](tmp_path, LINES)
    files = [one for one in sorted(tmp_path.rglob("*")) if one.is_file()]
    texts = {one: one.read_text("utf-8") for one in files if one.suffix not in (".png", ".tif")}
    rng = random.Random(layout)
    for _ in range(12):
        file = rng.choice(list(texts))
        content = texts[file]
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(content) + 1)
            content = content[:at] + rng.choice(PIECES) + content[at + rng.choice([0, 1, 9]) :]
        file.write_text(content, "utf-8")
        found = survey(tmp_path)
        assert found.members or found.faults
        assert all(str(fault).encode() and fault.remedy for fault in found.faults)
        file.write_text(texts[file], "utf-8")
