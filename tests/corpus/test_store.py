import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lstmcore.config.loading import load_settings
from lstmcore.corpus.store import Corpus
from lstmcore.errors import LstmcoreError
from lstmcore.images.decode import read_image
from lstmcore.steps import Job, load
from tests.samples import pairs, rendered_lines, stored_corpus


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    return rendered_lines(tmp_path_factory.mktemp("lines"), 70, alphabet="aßж1", size=150)


def content_id(path):
    with Corpus(path) as corpus:
        return corpus.content_id


def test_lines_come_back_from_any_thread_through_a_bounded_cache(lines, tmp_path):
    images, texts = pairs(lines)
    with Corpus(stored_corpus(tmp_path / "c.h5", lines), cache_mb=1) as corpus:
        assert corpus.texts == texts and corpus.encoded(69) == images[69].read_bytes()
        with ThreadPoolExecutor(4) as pool:
            decoded = list(pool.map(corpus.image, np.arange(70)))
        for pixels, path, size in zip(decoded, images, corpus.sizes, strict=True):
            assert np.array_equal(pixels, read_image(path)) and pixels.shape == tuple(size[::-1])
        kept = [pixels for at, pixels in enumerate(decoded) if corpus.image(at) is pixels]
        assert 2**19 < sum(pixels.nbytes for pixels in kept) <= 2**20
        assert all(np.array_equal(corpus.image(at), pixels) for at, pixels in enumerate(decoded))


def test_the_content_id_follows_content_alone(lines, tmp_path):
    first = content_id(stored_corpus(tmp_path / "c.h5", lines))
    moved = shutil.copytree(lines, tmp_path / "moved")
    os.utime(moved / "0000.png", (0, 0))
    for cores in (1, 3):
        settings = load_settings(overrides={"ground_truth": [moved]})
        load.run(Job(settings, "other key", cores), tmp_path / "c.h5")
        assert content_id(tmp_path / "c.h5") == first
    (moved / "0000.gt.txt").write_text("edited")
    assert content_id(stored_corpus(tmp_path / "c.h5", moved)) != first


def test_folds_share_out_all_but_the_test_lines(lines, tmp_path):
    test = rendered_lines(tmp_path / "test", 5, seed=1)
    path, held = stored_corpus(tmp_path / "c.h5", lines, test_data=[test]), []
    for fold in range(3):
        with Corpus(path, fold=(fold, 3)) as corpus:
            assert sorted([*corpus.train, *corpus.validation, *corpus.test]) == list(range(75))
            assert corpus.summary()["validation"] == len(corpus.validation)
            held += list(corpus.validation)
    assert sorted(held) == list(range(70))


def test_a_run_stops_past_the_stated_loss(tmp_path):
    lines = rendered_lines(tmp_path / "lines", 10)
    (lines / "0000.png").unlink()
    with Corpus(stored_corpus(tmp_path / "c.h5", lines)) as corpus:
        assert [fault.kind for fault in corpus.faults if fault.rejected] == ["missing partner"]
    (lines / "0001.png").unlink()
    with pytest.raises(LstmcoreError, match=r"(?s)2 of 10 lines.*allows 10%.*0001\.gt\.txt"):
        stored_corpus(tmp_path / "d.h5", lines)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.h5", "lines"]


@pytest.mark.parametrize(("count", "message"), [(0, "no usable line"), (1, "at least two")])
def test_too_few_lines_are_an_immediate_error(tmp_path, count, message):
    with pytest.raises(LstmcoreError, match=message):
        stored_corpus(tmp_path / "c.h5", rendered_lines(tmp_path / "lines", count))


def test_folds_never_train_on_lines_named_for_validation(tmp_path):
    named = rendered_lines(tmp_path / "named", 5, seed=1)
    path = stored_corpus(
        tmp_path / "c.h5", rendered_lines(tmp_path / "a", 20), validation_data=named
    )
    for fold in range(2):
        with Corpus(path, (fold, 2)) as corpus:
            assert set(corpus.validation) > set(range(20, 25))
