"""Damaged files get a clear error, or load as a sound model, and never cost much memory."""

import random
import tracemalloc

import pytest

from lstmcore.errors import LstmcoreError
from lstmcore.model.store import save_model
from lstmcore.tessformat import container
from lstmcore.tessformat.binary import pack, pack_string
from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.lstmf import read_lstmf
from lstmcore.tessformat.traineddata import read_starter, write_traineddata
from tests.tessformat.samples import blotchy_line, lstmf_bytes, random_model, run_lstmtraining

SPEC = "[1,6,0,1 Ct3,3,1 Mp2,2 L2xy1 Lrys1 (Lbx1 Cr1,1,1) LE1]"
EXTREMES = [0, 1, -1, 2, 255, 65535, 2**24, 2**31 - 1, -(2**31)]
MAX_MEMORY = 5_000_000


def damaged_copies(data, count):
    rng = random.Random(len(data))
    for _ in range(count):
        copy, place = bytearray(data), rng.randrange(len(data))
        match rng.randrange(5):
            case 0:
                del copy[place:]
            case 1:
                copy[place] ^= 1 << rng.randrange(8)
            case 2:
                copy[place : place + 4] = pack("i", rng.choice(EXTREMES))
            case 3:
                copy[place : place + 8] = rng.randbytes(8)
            case 4:
                del copy[place : place + rng.randint(1, 40)]
        yield copy


def fuzz(path, read, count=600):
    """Any exception but ours fails the test."""
    refused = 0
    read(path)
    tracemalloc.start()
    try:
        for copy in damaged_copies(path.read_bytes(), count):
            path.write_bytes(copy)
            try:
                read(path)
            except LstmcoreError as error:
                assert path.name in str(error)
                refused += 1
        assert tracemalloc.get_traced_memory()[1] < MAX_MEMORY
    finally:
        tracemalloc.stop()
    assert refused > count // 4


def load_and_use(path, starter=None):
    codec = load_model(path, starter).codec
    assert isinstance(codec.text(range(len(codec.alphabet))), str)


@pytest.mark.parametrize("int8", [False, True])
@pytest.mark.slow
def test_fuzzed_traineddata(tmp_path, int8):
    model = random_model(SPEC)
    write_traineddata(tmp_path / "model", model.to_int8() if int8 else model)
    fuzz(tmp_path / "model", load_and_use)


def test_fuzzed_starter(tmp_path):
    write_traineddata(tmp_path / "model", random_model("[1,1,0,1 O1c1]"))
    fuzz(tmp_path / "model", read_starter)


@pytest.mark.slow
def test_fuzzed_lstmtraining_checkpoint(tmp_path):
    write_traineddata(starter := tmp_path / "starter", random_model())
    checkpoint = run_lstmtraining(tmp_path, starter, "--net_spec", SPEC)
    data = checkpoint.read_bytes()
    checkpoint.write_bytes(data[: data.index(SPEC.encode()) + 200])  # The rest is never read.
    fuzz(checkpoint, lambda path: load_and_use(path, starter), 400)


def test_fuzzed_lstmf(tmp_path):
    (tmp_path / "line.lstmf").write_bytes(lstmf_bytes(blotchy_line(width=8), "ein Wört"))
    fuzz(tmp_path / "line.lstmf", read_lstmf)


def test_damage_to_the_arrays_of_our_checkpoints_is_noticed(tmp_path):
    model, path = random_model(), tmp_path / "model.h5"
    save_model(path, model, "key")
    data = path.read_bytes()
    for content in (model.weights.tobytes(), b'"blank"', model.dictionaries.words.edges.tobytes()):
        copy = bytearray(data)
        copy[data.index(content) + 1] ^= 1
        for damaged in (copy, data[: data.index(content)]):
            path.write_bytes(damaged)
            with pytest.raises(LstmcoreError, match="damaged"):
                load_model(path)


def container_of(kind, children):
    header = b"\0" + pack_string(kind) + pack("bbiiii", 0, 0, 0, 1, 1, 0) + pack_string("")
    return header + pack("I", children)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "an empty file"),
        (b"\n<!DOCTYPE html>", "a web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"PK\3\4", "archive"),
        (pack("i", 24) + bytes(20), "truncated"),
        (container.pack_components({1: b"1\n", 3: b"shapes"}), "legacy engine only"),
        (container.pack_components({17: container_of("RTLReversed", 1) * 5000}), "nested over"),
        (container.pack_components({17: container_of("Series", 2**32 - 1)}), "truncated"),
        (container.pack_components({17: container_of("TensorFlow", 0)}), "unknown layer type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(tmp_path, content, cause):
    (tmp_path / "model.traineddata").write_bytes(content)
    with pytest.raises(LstmcoreError, match=cause):
        load_model(tmp_path / "model.traineddata")


def test_a_cut_download_of_a_stock_model(stock_model, tmp_path):
    data = stock_model("eng").read_bytes()
    for size in (100, 5000, len(data) // 2, len(data) - 500):
        (tmp_path / "eng.traineddata").write_bytes(data[:size])
        with pytest.raises(LstmcoreError, match="truncated"):
            load_model(tmp_path / "eng.traineddata")
