"""One small real run, with some transcriptions swapped, for the tests of the later steps."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from lstmcore.config.loading import changed_settings, load_settings
from lstmcore.config.settings import Settings
from lstmcore.config.train import STAGES
from lstmcore.corpus.store import Corpus
from lstmcore.steps import Job, evaluate, export, load, maintain, merge, train
from lstmcore.steps.export import Decisions
from lstmcore.training.initialise import initialise
from tests.samples import rendered_lines

SPEC = "[1,24,0,1 Ct3,3,8 Mp2,2 Lfys16 Lfx24 Lrx24 O1c1]"
SWAPPED = [f"{number:04}.gt.txt" for number in range(10)]


@dataclass
class Steps:
    """The steps of a run, writing to one folder."""

    folder: Path
    corpus: Corpus
    settings: Settings

    def fork(self, folder, **changes):
        """The same lines under other settings. Write `export__dictionaries` for a dotted key."""
        dotted = {key.replace("__", "."): value for key, value in changes.items()}
        return Steps(folder, self.corpus, changed_settings(self.settings, dotted))

    @property
    def models(self):
        return self.folder / "digits.traineddata", self.folder / "digits_fast.traineddata"

    def initialise(self):
        initialise(self.corpus, self.settings, self.folder / "start.h5", "key")
        return self.folder / "start.h5"

    @property
    def job(self):
        return Job(self.settings, "key", 1, {"destination": self.folder})

    def train(self):
        corpus, folder = self.corpus, self.folder
        start = previous = self.initialise()
        merge.run(self.job, corpus, start, folder / "plan.h5")
        for stage in range(STAGES):
            output = folder / f"stage{stage}.h5"
            train.run(self.job, stage, corpus, previous, folder / "plan.h5", output)
            previous = output
        maintain.run(self.job, corpus, previous, folder / "best.h5")

    def export(self, best=None):
        inputs = self.folder / "start.h5", best or self.folder / "best.h5"
        decisions = self.folder / "decisions.json"
        export.run(
            self.job, self.corpus, *inputs, *self.models, self.folder / "measured", decisions
        )
        return Decisions(**json.loads(decisions.read_text()))

    def evaluate(self):
        inputs = self.folder / "start.h5", self.folder / "best.h5", *self.models
        names = "measured", "decisions.json", "evaluation.h5", "metrics.json"
        others = (self.folder / name for name in names)
        evaluate.run(self.job, self.corpus, *inputs, *others)
        return self.metrics

    @property
    def metrics(self):
        return json.loads((self.folder / "metrics.json").read_text())


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    lines = rendered_lines(folder / "lines", 300, length=(8, 9))
    texts = [(lines / name).read_text() for name in SWAPPED]
    for name, text in zip(SWAPPED, reversed(texts), strict=True):
        (lines / name).write_text(text)
    (lines / "<b>orphan.gt.txt").write_text("123\n")
    settings = load_settings(
        overrides={
            "name": "digits",
            "ground_truth": [lines],
            "test_data": [rendered_lines(folder / "test", 40, seed=1, degradation=1.0, size=16)],
            "network.spec": SPEC,
            "train.epochs": 12,
            "merge.minibatch_size": "1:8",
            "export.suspect_lines": 13,
        }
    )
    load.run(Job(settings, "key"), folder / "corpus.h5")
    with Corpus(folder / "corpus.h5") as corpus:
        steps = Steps(folder, corpus, settings)
        steps.train()
        steps.export()
        steps.evaluate()
        yield steps
