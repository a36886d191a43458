"""Training and reading on 64-bit Arm. `make test-arm` runs this under emulation."""

import platform
from dataclasses import replace

import numpy as np
import pytest

from lstmcore.backends.cpu import target
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.model.store import load_stored
from lstmcore.network.weights import quantise
from lstmcore.tessformat.installed import NEWEST
from tests.training.toy import Toy, draw, write_lines

pytestmark = pytest.mark.skipif(
    platform.machine() not in ("aarch64", "arm64"), reason="needs Arm; see make test-arm"
)


def test_a_tiny_run_learns_to_read_in_float_and_in_8_bits(tmp_path):
    assert (target.LANES, target.pair_product()) == (8, None)
    run = Toy(write_lines(tmp_path / "lines", 220), tmp_path / "run").train(cores=2)
    model, texts = load_stored(run.best), ["abc ba", "cab b", "a cbca"]
    for each in (model, replace(model, quantised=quantise(model.network, model.weights))):
        with Workers(1) as workers:
            images = [np.asarray(draw(text)) for text in texts]
            assert list(Recognizer(each, workers, NEWEST).stream_texts(images)) == texts
