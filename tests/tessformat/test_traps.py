"""Each way in which an exported model could make Tesseract misread or abort."""

from dataclasses import replace

import numpy as np
import pytest

from lstmcore.errors import LstmcoreError
from lstmcore.network import layers
from lstmcore.network.network import Network
from lstmcore.network.weights import quantise
from lstmcore.tessformat import container
from lstmcore.tessformat.binary import Reader
from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.records import read_record
from lstmcore.tessformat.to_records import records_of
from lstmcore.tessformat.traineddata import write_traineddata
from lstmcore.text.alphabet import Alphabet
from lstmcore.text.recoder import Recoder
from lstmcore.text.wordgraph import Dictionaries, WordGraph
from tests.tessformat.samples import random_model

MODEL = random_model(text="ab א")
CODES = MODEL.codec.recoder.codes


def with_codec(**changes):
    return replace(MODEL, codec=replace(MODEL.codec, **changes))


def with_entry(symbol, **changes):
    entries = MODEL.codec.alphabet.entries
    changed = (entry._replace(**changes) if entry.text == symbol else entry for entry in entries)
    return with_codec(alphabet=Alphabet(tuple(changed)))


def with_edges(*edges):
    return replace(MODEL, dictionaries=Dictionaries(WordGraph(np.array(edges, np.uint64), 7)))


def forced_to_int8(spec):
    model = random_model(spec)
    return replace(model, quantised=quantise(model.network, model.weights))


TRAPS = {
    "no script": (with_entry("a", script=""), "no script"),
    "script NULL": (with_entry("a", script="NULL"), "no script"),
    "right to left as left to right": (with_entry("א", direction=0), "wrong direction"),
    "left to right as right to left": (with_entry("a", direction=1), "wrong direction"),
    "wrong blank": (with_codec(blank=2), "named as the blank"),
    "blank not in the recoder": (with_codec(blank=9), "named as the blank"),
    "long entry": (with_entry("a", text="a" * 31), "longer than 30 bytes"),
    "white space in an entry": (with_entry("a", text="a b"), "cannot stand"),
    "null character": (with_entry("a", text="\0"), r"U\+0000 cannot stand"),
    "long line": (with_entry("a", normed="a" * 230), "more than 255 bytes"),
    "duplicate entry": (with_entry("a", text="b"), "'b' .* twice"),
    "long recoder": (with_codec(recoder=Recoder((*CODES, (2,)))), "7 entries for 6"),
    "short recoder": (with_codec(recoder=Recoder(CODES[:-1])), "5 entries for 6"),
    "ten codes": (with_codec(recoder=Recoder((*CODES[:-1], (4,) * 10))), "1 to 9 codes"),
    "space not code 0": (with_codec(recoder=Recoder(((2,), *CODES[1:]))), "have code 0"),
    "outputs and codes differ": (replace(random_model(), codec=MODEL.codec), "8 outputs"),
    "8-bit plain softmax": (forced_to_int8("[1,1,0,4 O1s1]"), "O1s"),
    "lines lower than a frame is wide": (random_model("[1,8,0,1 Mp2,9 O1c1]"), "fewer pixels high"),
    "graph without edges": (with_edges(), "dictionary of words is empty"),
    "edge past the end": (with_edges(3 | 5 << 3 | 1 << 6), "dictionary of words"),
    "unclosed node": (with_edges(3 | 4 << 3), "dictionary of words"),
    "id past the alphabet": (with_edges(6 | 5 << 3), "dictionary of words"),
    "diverged weights": (replace(MODEL, weights=MODEL.weights * np.nan), "not finite"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_a_trap_is_refused_and_nothing_is_written(tmp_path, trap):
    model, cause = TRAPS[trap]
    with pytest.raises(LstmcoreError, match=cause):
        write_traineddata(tmp_path / "model.traineddata", model)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("int8", [False, True])
def test_flags_modes_and_slots_follow_from_the_model(tmp_path, int8):
    model = replace(MODEL.to_int8() if int8 else MODEL, dictionaries=Dictionaries(), config="")
    write_traineddata(tmp_path / "model", model)
    components = container.read_components(tmp_path / "model")
    assert list(components) == [17, 21, 22, 23]
    stream = Reader(components[17], "the network")
    blocks = read_record(stream).all_blocks()  # The reader refuses a mode without bit 128.
    assert {block.scales is not None for block in blocks} == {int8}
    stream.blob()
    assert stream.fields("iiii") == (64 + int8, 5, 7, model.codec.blank)


@pytest.mark.parametrize(("source", "rows"), [("1,36,0,1", 36), ("1,1,0,24", 24), ("1,0,0,3", 0)])
def test_the_input_record_names_the_height_that_lines_are_scaled_to(source, rows):
    assert records_of(random_model(f"[{source} Lfys2 O1c1]")).children[0].inputs == rows


def test_series_have_several_children_whose_depths_meet():
    inner = layers.Series((layers.Dense("tanh", 3, 3, 3),))
    network = Network(layers.Input(1, 0, 4), (inner, layers.Output(MODEL.codec.classes)))
    root = records_of(replace(MODEL, network=network, weights=np.ones(network.size, np.float32)))
    chain = [root.children[0], *root.children[1].children, root.children[2]]
    assert [record.kind for record in chain] == ["Input", "Convolve", "Tanh", "Softmax"]
    assert [record.outputs for record in chain[:-1]] == [record.inputs for record in chain[1:]]


def test_an_output_over_several_rows_cannot_be_built():
    with pytest.raises(LstmcoreError, match="one after another"):
        random_model("[1,8,0,1 Lfx4 O2c1]")


def test_a_plain_softmax_model_gets_no_8_bit_form():
    with pytest.raises(LstmcoreError, match=r"no 8-bit model.*O1s"):
        random_model("[1,1,0,4 O1s1]").to_int8()


def test_symbols_with_the_same_codes_are_reported(tmp_path, caplog):
    model = with_codec(recoder=Recoder((*CODES[:3], CODES[4], *CODES[4:])))
    write_traineddata(tmp_path / "model", model)
    assert "prints 'a' (U+0061) as 'b'" in caplog.text


@pytest.mark.parametrize("config", ["", "preserve_interword_spaces 0\nother 1"])
def test_the_config_follows_the_codec_about_spaces(tmp_path, config):
    model = random_model(text="漢字")
    codec = model.codec.with_word_breaks()
    write_traineddata(tmp_path / "model", replace(model, codec=codec, config=config))
    lines = load_model(tmp_path / "model").config.splitlines()
    assert lines == [*config.splitlines()[1:], "preserve_interword_spaces 1"]
