"""What the teacher writes for a line that it is torn about."""

import json

import numpy as np
import pytest

from lstmcore.engine.line_outputs import LineOutputs
from lstmcore.model.store import load_stored
from lstmcore.steps import draft


@pytest.mark.parametrize(("choice", "text"), [("auto", "abcabcabd"), ("drop", "abcabcabc")])
def test_a_dictionary_decides_a_doubtful_letter(toy, tmp_path, monkeypatch, choice, text):
    (tmp_path / "words.txt").write_text("abcabcabd\n")
    words = {"finetune__word_list": str(tmp_path / "words.txt"), "export__dictionaries": choice}
    run = toy(train__epochs=0.2, teaching__kept_share=1, **words)
    run.stage(0)
    codec = load_stored(run.stage_file(0)).codec
    codes = [code for letter in codec.encode("abcabcabc") for code in (codec.blank, letter)]
    frames = np.eye(codec.classes, dtype=np.float32)[[*codes, codec.blank]].clip(1e-6)
    frames[-2, codec.encode("cd")] = 0.55, 0.45
    monkeypatch.setattr(LineOutputs, "map", lambda _, images, read: [read(frames)])
    with run.corpus() as corpus:
        draft.run(run.job(), 2, corpus, corpus.path, run.stage_file(0), tmp_path / "drafts.json")
    assert json.loads((tmp_path / "drafts.json").read_text())["texts"] == [text]
