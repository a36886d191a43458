"""Replacements, exclusions, and the remark on texts that disagree with themselves."""

import json
import shlex

import pytest
from click.testing import CliRunner

import lstmcore
from lstmcore.cli.evaluate import command
from lstmcore.errors import LstmcoreError
from tests.corpus.helpers import survey
from tests.corpus.writers import LAYOUTS, page_of, put
from tests.samples import line_image, write_lines

TEXTS = ["gr\ue72bn", "gru\u0364ne", "a ~~~ b", "ſo , ſſo", "[?] x"]


def texts_of(found):
    return [member.line.text for member in found.members]


@pytest.mark.parametrize("layout", ["tesstrain", "TRDG", "PAGE"])
def test_rules_apply_to_every_role_and_change_no_file(tmp_path, layout):
    for seed, name in enumerate("abc"):
        LAYOUTS[layout](tmp_path / name, [(text, line_image(text, seed)) for text in TEXTS])
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    found = survey(
        tmp_path / "a",
        validation_data=[tmp_path / "b"],
        test_data=[tmp_path / "c"],
        data__replace={"\ue72b": "u\u0364", "ſ": "s", "ſſ": "ß", "s": "z", " ,": ",", "e": None},
        data__exclude_texts="~~~",
        data__keep_overlap=True,
        data__exclude_patterns=r"^\S\?",
    )
    assert texts_of(found) == ["gru\u0364n", "gru\u0364n", "so, ßo"] * 3
    assert found.summary()["rejected_by_kind"] == {"excluded": 6} and not found.obstacle()
    assert [one.cause[:3] for one in found.faults if one.kind == "unused setting"] == ["'s'"]
    assert before == {file: file.read_bytes() for file in before}


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("0001", "ac"),
        ("0001.png", "ac"),
        ("gt/one/0001.gt.txt", "ac"),
        ("*0.png", "b"),
        ("two", "ab"),
        ("000", "abc"),
        ("above", "abc"),
    ],
)
def test_names_match_whole_parts_below_the_source(tmp_path, name, left):
    source = tmp_path / "above" / "gt"
    write_lines(source / "one", "ab")
    write_lines(source / "two", "c")
    assert "".join(texts_of(survey(source, data__exclude_names=[name]))) == left


def test_a_line_of_a_page_and_a_broken_file_can_be_excluded(tmp_path):
    LAYOUTS["PAGE"](tmp_path, [(text, line_image(text)) for text in "abc"])
    put(tmp_path / "broken.xml", "<PcGts")
    found = survey(tmp_path, data__exclude_names=[f"{tmp_path}/p0.xml#l1", "broken"])
    assert texts_of(found) == ["a", "c"] and not found.obstacle()


@pytest.mark.parametrize(
    "wrong", [{"data__exclude_patterns": "???"}, {"data__exclude_texts": [""]}]
)
def test_a_rule_that_cannot_be_meant_is_refused(tmp_path, wrong):
    with pytest.raises(LstmcoreError, match=r"data\.exclude_"):
        survey(tmp_path, **wrong)


def test_two_spellings_are_pointed_out_with_a_remedy_that_works(tmp_path):
    write_lines(tmp_path, [*TEXTS, "it's ’s ’t", "ﬁne fish", "ﬂat"])
    found = survey(tmp_path, data__replace={"ſ": "s"})
    remarks = [one for one in found.faults if one.kind == "two spellings"]
    assert len(remarks) == 3 and "U+E72B" in remarks[0].cause
    setting = shlex.split(remarks[0].remedy.partition("--set")[2])[0]
    found = survey(tmp_path, data__replace=setting.partition("=")[2])
    assert {"gru\u0364n", "it’s ’s ’t", "fine fish", "ﬂat", "so , sso"} < set(texts_of(found))
    assert "two spellings" not in found.summary()["doubtful_by_kind"]


def test_scoring_applies_the_rules_and_counts_copies_once(tmp_path, stock_model):
    model = stock_model("eng")
    lines = [(text, line_image(text.replace("ſ", "s"))) for text in ("the houſe", "a ~~~ b")]
    LAYOUTS["pages and their cut lines"](tmp_path / "gt", lines)
    assert lstmcore.evaluate(model, tmp_path / "gt").lines == 2
    data = {"replace": {"ſ": "s"}, "exclude_texts": ["~~~"]}
    found = lstmcore.evaluate(model, tmp_path / "gt", data=data)
    assert [line.truth for line in found.results] == ["the house"] and found.cer == 0
    config = put(tmp_path / "rules.yaml", json.dumps({"data": data}))
    arguments = [str(model), str(tmp_path / "gt"), "--json", "--config", str(config)]
    assert json.loads(CliRunner().invoke(command, arguments).stdout)["cer"] == 0


def test_recognising_a_page_says_that_it_is_one(tmp_path, stock_model):
    page, _ = page_of([("", line_image("a row of text on a page"))] * 8)
    for picture in (page, put(tmp_path / "page.png", page)):
        with pytest.raises(LstmcoreError, match="whole page, with about 8 rows"):
            lstmcore.recognize(stock_model("eng"), picture)
