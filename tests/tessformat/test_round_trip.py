"""What we write is what Tesseract's own tools write, and reads back unchanged."""

from dataclasses import replace

import numpy as np
import pytest

from lstmcore.errors import LstmcoreError
from lstmcore.model.store import save_model
from lstmcore.network.vgsl import parse_spec
from lstmcore.tessformat import container, installed, tables
from lstmcore.tessformat.binary import Reader
from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.lstmf import read_lstmf
from lstmcore.tessformat.records import read_record
from lstmcore.tessformat.traineddata import read_starter, write_traineddata
from tests.tessformat.samples import (
    blotchy_line,
    random_model,
    random_spec,
    run_lstmtraining,
    run_tool,
)

SPECS = [
    "[1,12,0,1 Ct3,5,4 Mp3,2 Lfys5 Lfx6 Lrx7 O1c1]",
    "[1,12,0,3 Cr3,3,3 S2,3 Lby3 Lrys4 Lbx3 O1c1]",
    "[1,8,0,1 L2xy2 Mp2,2 L2yx2 O1c1]",
    "[1,0,0,1 (Cs3,3,2 RyCl5,1,3 Rx[Cp1,1,2 Cn1,3,2]) Lbys3 R2Lfx2 O1s1]",
    "[1,1,0,16 Lfx4 LS5]",
    "[1,1,0,16 Cm1,1,4 LE5]",
    "[1,8,8,1 Mp2,2 Ft6 O0c1]",
]


def assert_same(model, other):
    assert (model.network, model.codec, model.config) == (other.network, other.codec, other.config)
    assert (model.sample_iteration, model.version) == (other.sample_iteration, other.version)
    assert np.array_equal(model.weights, other.weights)
    assert bool(model.quantised) == bool(other.quantised)
    graphs = zip(model.dictionaries.items(), other.dictionaries.items(), strict=True)
    assert all(a == b and np.array_equal(x.edges, y.edges) for (a, x), (b, y) in graphs)


def outline(record):
    blocks = [(block.values.astype(np.float32).tolist()) for block in record.blocks]
    children = list(map(outline, record.children))
    return record.kind, record.inputs, record.outputs, record.numbers, blocks, children


def root_of(path):
    return read_record(Reader(container.read_components(path)[container.LSTM], "the network"))


@pytest.mark.parametrize("seed", range(60))
def test_any_network_reads_back(tmp_path, seed):
    model = random_model(random_spec(seed), seed=seed)
    if seed % 2 and not model.network.int8_obstacle:
        model = model.to_int8()
    write_traineddata(tmp_path / "a.traineddata", model)
    save_model(tmp_path / "a.h5", load_model(tmp_path / "a.traineddata"), "key")
    stored = load_model(tmp_path / "a.h5")
    assert_same(model, stored)
    write_traineddata(tmp_path / "b.traineddata", stored)
    assert (tmp_path / "a.traineddata").read_bytes() == (tmp_path / "b.traineddata").read_bytes()


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.slow
def test_our_records_are_those_that_lstmtraining_builds(tesseract, tmp_path, spec):
    starter, theirs, ours = (tmp_path / f"{name}.traineddata" for name in ("start", "its", "ours"))
    write_traineddata(starter, random_model())
    checkpoint = run_lstmtraining(tmp_path, starter, "--net_spec", spec, "--weight_range", "2")
    model = load_model(checkpoint, starter)
    assert model.network == parse_spec(spec, model.codec.classes)
    blotchy_line(1).save(image := tmp_path / "line.png")
    for int8 in [False] if model.network.int8_obstacle else [False, True]:
        options = ["--continue_from", checkpoint, "--traineddata", starter, "--stop_training"]
        options += ["--model_output", theirs, *["--convert_to_int"] * int8]
        run_tool(tmp_path, "lstmtraining", *options)
        write_traineddata(ours, model.to_int8() if int8 else model)
        assert outline(root_of(ours)) == outline(root_of(theirs))
        assert tesseract(ours, [image]) == tesseract(theirs, [image])


def test_lstmtraining_goes_on_from_our_model_and_we_from_a_bare_lstm(tmp_path):
    model, path = replace(random_model(), training_iteration=0), tmp_path / "ours.traineddata"
    write_traineddata(path, model)
    run_tool(tmp_path, "combine_tessdata", "-e", path, "ours.lstm")
    assert_same(load_model(tmp_path / "ours.lstm", path), model)
    checkpoint = run_lstmtraining(tmp_path, path, "--continue_from", "ours.lstm")
    change = np.abs(load_model(checkpoint, path).weights - model.weights).max()
    assert 0 < change < 0.01
    with pytest.raises(LstmcoreError, match=r"finetune\.starter"):
        load_model(checkpoint)
    write_traineddata(path, random_model(text="abcdefghijk"))
    with pytest.raises(LstmcoreError, match=r"8 outputs, but the alphabet has 13 codes.*trained"):
        load_model(checkpoint, path)


@pytest.mark.parametrize(("name", "lines"), [("frk", "frk"), ("frm", "frk"), ("ara", "ara")])
def test_a_stock_model_written_back_reads_the_same(
    tesseract, model_file, worn_lines, tmp_path, name, lines
):
    path, images = model_file(name), sorted(worn_lines[lines].glob("*.png"))[:3]
    write_traineddata(tmp_path / path.name, load_model(path))
    texts = tesseract(path, images)
    assert len(texts[0]) > 5
    assert tesseract(tmp_path / path.name, images) == texts


def test_a_model_with_its_alphabet_in_the_network_stream(tmp_path):
    model, path = random_model(), tmp_path / "old.traineddata"
    write_traineddata(path, model)
    parts = {slot: bytes(data) for slot, data in container.read_components(path).items()}
    stream = parts[container.LSTM]
    cut = stream.rindex(str(model.network).encode()) - 4
    alphabet, recoder = parts.pop(container.UNICHARSET), parts.pop(container.RECODER)
    parts[container.LSTM] = stream[:cut] + alphabet + stream[cut:] + recoder
    path.write_bytes(container.pack_components(parts))
    assert_same(load_model(path), model)


def test_short_unicharset_lines_and_a_blank_after_the_last_symbol(tmp_path):
    lines = b"5\nNULL 0 NULL 0\na 3 Latin 2\nb 3 Latin\n1 8 0,255,0,255 Common 3 2 3\n# 10 Common 4"
    recoder = tables.pack_recoder(tables.Recoder(tuple((code,) for code in range(6))))
    path = tmp_path / "starter.traineddata"
    parts = {container.UNICHARSET: lines, container.RECODER: recoder}
    path.write_bytes(container.pack_components(parts))
    codec = read_starter(path).codec
    assert (codec.symbols, codec.blank) == ([" ", "a", "b", "1", "#"], 5)
    assert codec.alphabet.entries[3][1:] == (8, "Common", 3, 2, 3, "1")
    changed = codec.extended(["z"]).subset(["bz"])
    assert (changed.flaw(), changed.blank, changed.encode("z b").tolist()) == (None, 2, [3, 0, 1])
    with pytest.raises(LstmcoreError, match="starter file"):
        load_model(path)


def test_real_lstmf_files(public_data):
    lines = read_lstmf(public_data / "lstmf/kor.Arial_Unicode_MS.exp0.lstmf")
    assert (len(lines), lines[0].text) == (464, "의 정보제외한2008 짧은 일본")
    assert all(line.image.startswith(b"\x89PNG") and not line.vertical for line in lines)


def test_languages_are_found_by_name(stock_model):
    assert installed.find_model("frk") == stock_model("frk")
    assert installed.version() >= (5, 0, 0)
    with pytest.raises(LstmcoreError, match="no such language in"):
        load_model("klingon")
    with pytest.raises(LstmcoreError, match="no such model file"):
        load_model("models/frk.traineddata")


@pytest.mark.parametrize(
    ("answer", "generator"),
    [
        ("tesseract 5.3.0\n leptonica-1.82.0", "minstd"),
        ("tesseract v5.5.0.20241111", "minstd"),
        ("tesseract 5.5.1", "lcg64"),
        ("tesseract 4.1.1", "lcg64"),
        ("", "lcg64"),
    ],
)
def test_the_noise_follows_the_installed_version(monkeypatch, answer, generator):
    monkeypatch.setattr(installed, "_ask", lambda option: answer)
    assert installed.noise_generator() == generator
    assert installed.noise_generator((5, 4, 0)) == "minstd"
