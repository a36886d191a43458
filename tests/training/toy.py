"""A toy script that a tiny network learns in a second, and the training steps run by hand."""

import numpy as np
from PIL import Image

from lstmcore.config.loading import load_settings
from lstmcore.config.train import STAGES
from lstmcore.corpus.store import Corpus
from lstmcore.model.store import load_stored, read_notes
from lstmcore.steps import Job, load, maintain, merge, train
from lstmcore.training.initialise import initialise

LETTERS = "abcdef"
GLYPHS = np.random.default_rng(3).random((len(LETTERS), 4, 4)) < 0.55
SETTINGS = {
    "network.spec": "[1,12,0,1 Ct3,3,8 Mp3,3 Lfys16 Lfx32 O1c1]",
    "data.validation_share": 0.1,
    "merge.minibatch_size": "1:16",
    "train.epochs": 14,
    "train.review_lines": 64,
    "train.error_window": 128,
    "train.dropout": 0.02,
    "train.augmentation": 0.1,
    "train.transition_share": 0.8,
    "train.splicing": 0,
    "train.finish_on_all_lines": False,
}
NO_MAX_CHANGE = {"train__max_change": 0, "train__max_change_global": 0}


def without_one_letter(output, codec):
    output[-1, codec.encode("a")] -= 50


def draw(text):
    """Each letter is a block of 4 x 4 dots, of 2 x 2 pixels each."""
    ink = np.zeros((6, 6 * len(text) + 2), bool)
    for place, letter in enumerate(text):
        if letter != " ":
            ink[1:5, 6 * place + 2 : 6 * place + 6] = GLYPHS[LETTERS.index(letter)]
    return Image.fromarray(np.where(ink, 0, 255).astype(np.uint8).repeat(2, 0).repeat(2, 1))


def write_lines(folder, count, seed=0):
    folder.mkdir(parents=True)
    rng, texts = np.random.default_rng(seed), {}
    while len(texts) < count:
        words = ("".join(rng.choice(list(LETTERS), rng.integers(1, 5))) for _ in range(2))
        texts[" ".join(words)] = None
    for number, text in enumerate(texts):
        draw(text).save(folder / f"{number:03}.png")
        (folder / f"{number:03}.gt.txt").write_text(text)
    return folder


class Toy:
    """One run in its own folder. A keyword like train__epochs sets train.epochs."""

    def __init__(self, lines, folder, **changes):
        changes = {name.replace("__", "."): value for name, value in changes.items()}
        self.settings = load_settings((), SETTINGS | {"ground_truth": [str(lines)]} | changes)
        self.folder, self.checkpoints = folder, folder / "checkpoints"
        self.start, self.plan, self.best = (folder / f"{n}.h5" for n in ("start", "plan", "best"))
        load.run(self.job(), folder / "corpus.h5")
        with self.corpus() as corpus:
            initialise(corpus, self.settings, self.start, "start")
            merge.run(self.job(), corpus, self.start, self.plan)

    def job(self, cores=1, key="key"):
        return Job(self.settings, key, cores, {"destination": self.folder})

    def corpus(self):
        return Corpus(self.folder / "corpus.h5")

    def stage_file(self, stage):
        return self.folder / f"stage{stage}.h5" if stage >= 0 else self.start

    def rolling(self, stage):
        return self.folder / f"stage{stage}.state" / "last.h5"

    def stage(self, stage, cores=1, key="key"):
        with self.corpus() as corpus:
            files = self.stage_file(stage - 1), self.plan, self.stage_file(stage)
            train.run(self.job(cores, key), stage, corpus, *files)

    def maintain(self, last):
        with self.corpus() as corpus:
            maintain.run(self.job(), corpus, last, self.best)
        return self

    def train(self, cores=1):
        for stage in range(STAGES):
            self.stage(stage, cores)
        return self.maintain(self.stage_file(STAGES - 1))

    @property
    def weights(self):
        return load_stored(self.best).weights

    @property
    def history(self):
        return read_notes(self.best).history

    @property
    def events(self):
        return [event["kind"] for event in self.history["events"]]
