"""What counts as a clear lead, and the choice of word breaks for a language without spaces."""

from types import SimpleNamespace

import pytest

from lstmcore.config.loading import load_settings
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.judging import Candidate
from lstmcore.model.store import save_model
from lstmcore.steps import Job, export
from lstmcore.tessformat.loading import load_model
from lstmcore.text.codec import Codec
from lstmcore.text.wordgraph import Dictionaries, WordGraph
from tests.text.painting import paint, painted_model

CODEC = Codec.from_texts(["abc"])


class Lines(SimpleNamespace):
    def __init__(self, texts, images, validation):
        lines = range(len(texts))
        super().__init__(texts=texts, names=texts, image=images.__getitem__)
        self.validation, self.train = lines[:validation], lines[validation:]


def candidate(validation_errors, training_errors, workers):
    """A model that makes so many errors on 40 validation and 40 training lines."""
    read = [
        "ab" if line < errors else "ac"
        for errors in (validation_errors, training_errors)
        for line in range(40)
    ]
    images = [paint(CODEC.encode(text), CODEC.blank) for text in read]
    return Candidate(painted_model(CODEC), Lines(["ac"] * 80, images, 40), workers)


@pytest.mark.parametrize(
    ("start", "trained", "beaten"),
    [
        ((0, 1), (0, 0), False),  # nothing to learn
        ((0, 9), (0, 0), True),  # the validation lines missed what there was to learn
        ((2, 9), (3, 0), False),
        ((6, 0), (1, 0), True),
        ((30, 30), (29, 0), False),  # only learnt by heart
    ],
)
def test_the_start_model_has_to_be_clearly_beaten(start, trained, beaten):
    with Workers(1) as workers:
        assert candidate(*trained, workers).beats(candidate(*start, workers)) == beaten


@pytest.mark.parametrize(("doubtful", "script"), [(False, "Common"), (True, "Thai")])
def test_words_are_broken_only_where_the_dictionary_needs_it(tmp_path, doubtful, script):
    text, codec = "กขคกขค", Codec.from_texts(["กขคง"])
    words = WordGraph.from_words([codec.visual_ids("กขค")], len(codec.alphabet))
    model = painted_model(codec, dictionaries=Dictionaries(words))
    image = paint(codec.encode(text), codec.blank)
    if doubtful:
        image = (0.49 * image + 0.51 * paint(codec.encode("กขงกขง"), codec.blank)).astype("uint8")
    save_model(tmp_path / "model.h5", model, "key")
    files = [
        tmp_path / name for name in ("model.h5", "model.h5", "float", "int8", "measured", "json")
    ]
    export.run(Job(load_settings(), "key", 1), Lines([text] * 6, [image] * 6, 5), *files)
    delivered = load_model(tmp_path / "float").codec
    assert delivered.alphabet.entries[-1].script == script
    assert delivered.preserve_spaces == doubtful
