"""Files that lstmcore once wrote must keep opening. write_files.py made them."""

import json
import shutil
from dataclasses import fields

import h5py
import numpy as np
import pytest

from lstmcore import hdf5
from lstmcore.batching.minibatches import load_minibatches
from lstmcore.corpus.store import Corpus
from lstmcore.errors import LstmcoreError
from lstmcore.model.notes import STORED_NOTES
from lstmcore.model.store import read_notes
from lstmcore.report.page import write_report
from lstmcore.tessformat.loading import load_model
from lstmcore.training.checkpoint import STORED_PARTS, read_state, write_checkpoint
from tests.formats.write_files import FILES, FOLDER, LINES, current_file
from tests.samples import random_texts


def each(name):
    paths = sorted(FOLDER.glob(f"{name}-v*.h5"))
    return pytest.mark.parametrize("path", paths, ids=[path.stem for path in paths])


def test_every_current_format_has_a_file():
    assert {kind for kind, _ in FILES.values()} == hdf5.FORMAT_VERSIONS.keys()
    assert [name for name in FILES if not current_file(name).exists()] == []


@each("corpus")
def test_a_corpus_opens(path):
    with Corpus(path) as corpus:
        assert list(corpus.texts) == random_texts(LINES)
        assert sorted([*corpus.train, *corpus.validation]) == list(range(LINES))
        for line in range(LINES):
            assert corpus.image(line).shape[::-1] == tuple(corpus.sizes[line])


@each("minibatches")
def test_minibatches_open(path):
    plan = load_minibatches(path)
    lines = [line for step in range(len(plan)) for line in plan[step]]
    assert len(set(lines)) == plan.lines_per_epoch
    assert len(lines) == 4 * plan.lines_per_epoch


@each("model")
def test_a_model_opens(path):
    model = load_model(path)
    assert str(model.network).startswith("[1,16,0,1 Ct3,3,2 Mp2,2 Lfys4 Lfx4 O1c")
    assert model.weights.shape == (model.network.size,)
    assert len(model.codec.encode("0123456789")) == 10
    assert read_notes(path).history["epochs"] == 4


@each("checkpoint")
def test_a_checkpoint_opens_with_its_trainer(path):
    state = read_state(path)
    assert state.step > 0
    assert np.array_equal(state.main.weights, load_model(path).weights)


@each("evaluation")
def test_an_evaluation_opens_and_gives_a_report(path, tmp_path):
    write_report(path, tmp_path / "report.html")
    assert "Lfys4" in (tmp_path / "report.html").read_text("utf-8")


def test_a_file_from_a_later_version_is_refused_in_words(tmp_path):
    path = shutil.copyfile(current_file("model"), tmp_path / "later.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] += 1
    with pytest.raises(LstmcoreError, match="Upgrade lstmcore"):
        load_model(path)


@pytest.mark.parametrize("form", [STORED_NOTES, *STORED_PARTS.values()], ids=lambda f: f.kind)
def test_every_field_has_a_stored_name(form):
    assert sorted(form.fields.values()) == sorted(field.name for field in fields(form.kind))


@each("checkpoint")
def test_a_checkpoint_is_written_again_under_the_names_that_it_had(path, tmp_path):
    def names(checkpoint):
        found = set()
        with h5py.File(checkpoint) as file:
            state = file["trainer"][str(len(file["trainer"]) - 2)][()].tobytes()
            json.loads(
                state, object_hook=lambda part: found.update((part.get("@"), n) for n in part)
            )
            return found | set(json.loads(file.attrs["notes"]))

    write_checkpoint(
        tmp_path / "again.h5", load_model(path), read_notes(path), read_state(path), ""
    )
    assert {("Review", "warmth"), "fine_tuning"} <= names(path) <= names(tmp_path / "again.h5")
