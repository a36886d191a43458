"""The commands that tesstrain's targets issue, judged by Tesseract's own programs."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from lstmcore.evaluation.scores import score
from lstmcore.model.store import load_stored
from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.traineddata import read_starter
from lstmcore.text.bidi import to_visual
from tests.adapters.conftest import SPEC, make_list, make_starter, ours, stock
from tests.samples import pairs, rendered_lines, write_lines

pytestmark = pytest.mark.slow

REVIEW = re.compile(
    r"^At iteration (\d+)/(\d+)/(\d+), mean rms=[\d.]+%, delta=[\d.]+%, "
    r"BCER train=([\d.]+)%, BWER train=[\d.]+%, skip ratio=[\d.]+%,",
    re.MULTILINE,
)


def lines_drawn(log):
    return [int(review[2]) for review in REVIEW.findall(log)]


def rates(output):
    found = re.search(r"^BCER eval=([\d.]+), BWER eval=([\d.]+)$", output, re.MULTILINE)
    return [float(rate) for rate in found.groups()]


def test_training_from_scratch(prepared, flags, training_log, tesseract):
    images, truths = pairs(prepared / "train")
    assert score(truths, tesseract(prepared / "trained.traineddata", images))["cer"] < 10
    codec, starter = load_model(prepared / "trained.traineddata").codec, flags["traineddata"]
    assert codec.alphabet.entries == read_starter(starter).codec.alphabet.entries
    assert codec.recoder.codes == read_starter(starter).codec.recoder.codes


def test_the_log_has_what_the_plots_parse(prepared, training_log):
    drawn = lines_drawn(training_log)
    assert len(drawn) == sum("At iteration" in line for line in training_log.splitlines())
    assert drawn[-1] == 4000
    assert np.diff(drawn).max() < 100 + 32  # A review waits for the end of its minibatch.
    named = re.findall(r"best model:.*/(digits_[\d.]+_\d+_\d+\.checkpoint)$", training_log, re.M)
    assert sorted(named) == sorted(path.name for path in prepared.glob("checkpoints/*.checkpoint"))
    assert named
    evaluation = r"\dAt iteration \d+, stage \d, BCER eval=[\d.]+, BWER eval=[\d.]+"
    assert len(re.findall(evaluation, training_log)) == training_log.count("BCER eval") == 4
    assert training_log.splitlines()[-1].startswith("Finished! ")


@pytest.mark.parametrize("conversion", [(), ("--convert_to_int",)], ids=["best", "fast"])
def test_traineddata_and_evaluation(prepared, flags, training_log, tmp_path, conversion):
    checkpoint = re.findall(r"wrote best model:(.*)", training_log)[1]
    model = tmp_path / "model.traineddata"
    files = {
        "continue_from": checkpoint,
        "traineddata": flags["traineddata"],
        "model_output": model,
    }
    ours("lstmtraining", "--stop_training", *conversion, **files)
    assert bool(load_model(model).quantised) == bool(conversion)
    arguments = [
        "--verbosity=0",
        "--model",
        str(model),
        "--eval_listfile",
        str(flags["eval_listfile"]),
    ]
    expected = rates(stock("lstmeval", *arguments))
    assert expected[0] > 0
    assert rates(ours("lstmeval", *arguments)) == pytest.approx(expected, abs=1e-3)


def test_lstmeval_prints_the_lines_and_rates_of_the_stock_program(prepared, stock_model, tmp_path):
    words = ["Quartz,", "illicit", "0O1l", "(rn)", "m"]
    lines = rendered_lines(tmp_path / "lines", 8, words=words, size=12, degradation=1.0)
    listing = make_list(tmp_path / "list", lines)
    arguments = [
        "--model",
        str(stock_model("eng")),
        "--eval_listfile",
        str(listing),
        "--verbosity=2",
    ]
    expected, found = stock("lstmeval", *arguments), ours("lstmeval", *arguments)
    assert rates(expected)[0] > 0
    assert rates(found) == pytest.approx(rates(expected), abs=1e-3)
    texts = re.compile(r"^(?:Truth|OCR  ):.*", re.MULTILINE)
    assert texts.findall(found) == texts.findall(expected)


def test_training_from_a_start_model_with_a_larger_alphabet(
    prepared, flags, training_log, tmp_path
):
    start = prepared / "trained.traineddata"
    stock("combine_tessdata", "-u", start, tmp_path / "old")
    starter = make_starter(tmp_path, "new", "x0123456789", words=["12345"])
    log = ours(
        "lstmtraining",
        **flags | {"traineddata": starter},
        old_traineddata=start,
        continue_from=tmp_path / "old.lstm",
        learning_rate=0.0001,
        model_output=tmp_path / "new",
        max_iterations=-3,
    )
    assert lines_drawn(log)[-1] == 3 * 32
    assert float(REVIEW.findall(log)[0][3]) < 30
    files = {
        "continue_from": tmp_path / "new_checkpoint",
        "model_output": tmp_path / "m.traineddata",
    }
    ours("lstmtraining", "--stop_training", **files, traineddata=starter)
    model = load_model(files["model_output"])
    assert "x" in model.codec.symbols
    assert model.dictionaries.words
    other = flags["traineddata"]
    refusal = ours("lstmtraining", "--stop_training", **files, traineddata=other, status=1)
    assert "another alphabet" in refusal


def test_the_same_command_continues_to_a_larger_limit(flags, tmp_path):
    flags = flags | {"net_spec": SPEC, "model_output": tmp_path / "run"}
    assert lines_drawn(ours("lstmtraining", **flags, max_iterations=160))[-1] == 160
    assert "already reached" in ours("lstmtraining", **flags, max_iterations=160)
    log = ours("lstmtraining", **flags, max_iterations=400)
    assert "restored trainer" in log
    assert 160 < lines_drawn(log)[0] < lines_drawn(log)[-1] == 400


def test_appending_layers_without_an_evaluation_list(prepared, flags, training_log, tmp_path):
    log = ours(
        "lstmtraining",
        **flags | {"eval_listfile": ""},
        continue_from=prepared / "checkpoints/digits_checkpoint",
        append_index=3,
        net_spec="[Lfx8 O1c1]",
        model_output=tmp_path / "cut",
        max_iterations=-1,
    )
    assert lines_drawn(log) == [32]
    assert "BCER eval" not in log
    assert "Lfys16 Lfx8 O1c" in str(load_stored(tmp_path / "cut_checkpoint").network)


def test_the_top_of_a_bare_network_is_replaced_without_its_alphabet(flags, stock_model, tmp_path):
    stock("combine_tessdata", "-e", stock_model("eng"), tmp_path / "eng.lstm")
    flags = flags | {"continue_from": tmp_path / "eng.lstm", "model_output": tmp_path / "cut"}
    log = ours("lstmtraining", **flags, append_index=5, net_spec="[Lfx8 O1c1]", max_iterations=32)
    assert lines_drawn(log) == [32]
    cut, english = load_stored(tmp_path / "cut_checkpoint"), load_model(stock_model("eng"))
    assert "Lrx96 Lfx8 O1c" in str(cut.network)
    assert np.corrcoef(cut.weights[:9999], english.weights[:9999])[0, 1] > 0.9


def test_without_a_limit_the_target_ends_training(prepared, flags, training_log, tmp_path):
    flags = flags | {"target_error_rate": 50, "continue_from": prepared / "trained.traineddata"}
    assert len(lines_drawn(ours("lstmtraining", **flags, model_output=tmp_path / "run"))) < 15


def test_a_checkpoint_of_the_stock_program_is_read_and_never_replaced(flags, tmp_path):
    if not shutil.which("lstmtraining"):
        pytest.skip("lstmtraining is not installed")
    flags = flags | {"net_spec": SPEC, "model_output": tmp_path / "run", "max_iterations": 2}
    stock("lstmtraining", *(f"--{name}={value}" for name, value in flags.items()))
    checkpoint = tmp_path / "run_checkpoint"
    before = checkpoint.read_bytes()
    assert "Rename it" in ours("lstmtraining", **flags, status=1)
    assert checkpoint.read_bytes() == before
    files = {"continue_from": checkpoint, "traineddata": flags["traineddata"]}
    assert "weights, mean" in ours("lstmtraining", "--debug_network", **files)
    listing = flags["eval_listfile"]
    assert "--traineddata" in ours("lstmeval", model=checkpoint, eval_listfile=listing, status=1)


def test_right_to_left_lines_score_as_in_the_stock_program(prepared, stock_model, tmp_path):
    texts = ["كتاب جديد", "قال 123 في البيت", "مدرسة (كبيرة) هنا", "سنة 45 وما بعدها"]
    lines = write_lines(tmp_path / "lines", texts, size=14, degradation=1.0)
    for path, text in zip(sorted(lines.glob("*.gt.txt")), texts, strict=True):
        path.write_text(to_visual(text), "utf-8")
    listing = make_list(tmp_path / "list", lines)
    arguments = ["--model", str(stock_model("ara")), "--eval_listfile", str(listing)]
    expected = rates(stock("lstmeval", *arguments))
    assert expected[0] > 0
    assert rates(ours("lstmeval", *arguments)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="open files are found through /proc")
def test_no_folder_is_deleted_while_a_file_in_it_is_open(flags, tmp_path, monkeypatch):
    """NFS keeps such a file under a hidden name, and then the folder is not empty."""

    def rmdir_on_nfs(path, **options):
        opened = (os.path.realpath(link) for link in Path("/proc/self/fd").iterdir())
        assert not any(file.startswith(f"{path}/") for file in opened)
        rmdir(path, **options)

    rmdir, temporary = os.rmdir, tmp_path / "t"
    temporary.mkdir()
    monkeypatch.setattr(os, "rmdir", rmdir_on_nfs)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    ours("lstmtraining", **flags, net_spec=SPEC, model_output=tmp_path / "m", max_iterations=32)
    assert not list(temporary.iterdir())
