"""Specs: what they build, and how faults are shown."""

import numpy as np
import pytest

from lstmcore.errors import LstmcoreError
from lstmcore.network.vgsl import append_spec, parse_spec
from lstmcore.network.weights import dequantise, initial_weights, quantise

STOCK = "[1,36,0,1 Ct3,3,16 Mp3,3 Lfys48 Lfx96 Lrx96 Lfx192 O1c1]"


def test_the_stock_network_has_the_weight_count_of_tesseracts_english_model():
    network = parse_spec(STOCK, 111)
    assert network.size == 385_807
    assert [network.frames(width) for width in (2, 3, 100)] == [0, 1, 33]
    assert network.frames_needed(np.array([4, 4, 5, 4])) == 5


@pytest.mark.parametrize(
    "spelling",
    [
        STOCK.replace("O1c1", "O1c###"),
        STOCK.replace("O1c1", "O1c"),
        STOCK.replace("[1,36,0,1 ", "1,36,0,1["),
        STOCK.replace(" ", "\n\t").replace("Lrx", "RxLfx").replace("3,3,16", "2,3,16"),
        STOCK.replace("16 ", "16").replace("Lfx192", "[(R1Lfx192)]"),
    ],
)
def test_spellings_of_one_network(spelling):
    assert parse_spec(spelling, 50) == parse_spec(STOCK, 50)


def test_a_line_too_low_for_a_nested_pooling_has_no_frames():
    network = parse_spec("[1,0,0,1 ([Mp4,2 Lfys8] [Mp2,2 Lfys8]) O1c]", 9)
    assert [network.frames(20, height) for height in (3, 4)] == [0, 10]


def test_appending_keeps_the_first_layers():
    stock = parse_spec(STOCK, 50)
    assert append_spec(stock.input, stock.layers[:5], "[Lfx192 O1c]", 50) == stock


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("[1,36,0,1 Ct3,3,16 ^Lfq48 O1c]", "expected L<"),
        ("[^Ct3,3,16 O1c]", "expected the input"),
        ("[^1,36,0,2 O1c]", "depth must be 1"),
        ("[1,36,0,1 ^Ft10 O1c]", "fixed height and width"),
        ("[1,36,0,1 ^Mp40,1 O1c]", "larger than its input"),
        ("[1,36,0,1 ^(Mp2,2 Mp3,3) O1c]", "shrink the image alike"),
        ("[1,36,0,1 ^(Mp2,2 Mp2,3) O1c]", "shrink the image alike"),
        ("[1,36,0,1 ^O2c]", "one after another"),
        ("[1,0,0,1 ^O1c]", "variable"),
        ("[1,36,0,1 Lfys8 ^O1l]", "logistic"),
        ("[1,36,0,1 ^TxyLfx8 O1c]", "transposing"),
        ("[1,36,0,1 ^Lfys0 O1c]", "at least 1"),
        ("[1,36,0,1 ^Lfys70000 O1c]", "65,534"),
        ("[1,36,0,1 Lfys9000 O1c^]", "weights"),
        ("[1,36,0,1 Lfys8 O1c^", "closing ]"),
        ("[1,36,0,1 Lfys8^]", "must be an output"),
        ("[1,36,0,1 Lfys8 O1c] ^Lfx8", "after the end"),
        ("[1,36,0,1 ^R90R90Lfys8 O1c]", "200 layers"),
        ("[1,8,8,1 ^(S1,8 Lfxs4) Lfys4 O1c]", "shrink the image alike"),
        ("[1,0,0,1 [Mp64,2 Lfys8] O1c^]", "48 rows"),
        ("[1,36,0,1 " + "[" * 32 + "^[" + "[" * 900, "nested"),
    ],
)
def test_a_fault_is_shown_where_it_is(spec, cause):
    with pytest.raises(LstmcoreError, match=cause) as caught:
        parse_spec(spec.replace("^", ""), 20)
    assert str(caught.value).splitlines()[-1] == " " * (2 + spec.index("^")) + "^"


def test_quantising_uses_the_whole_range_and_is_within_half_a_step():
    network = parse_spec(STOCK, 30)
    weights = initial_weights(network, 0, 29)
    quantised = quantise(network, weights)
    error = np.abs(dequantise(network, quantised) - weights)
    for matrix in network.matrices:
        assert (np.abs(matrix.of(quantised.values)).max(axis=0) == 127).all()
        assert (matrix.of(error) <= 0.5001 * quantised.scales[matrix.columns]).all()
