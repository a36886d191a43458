"""Lines of painted bars, whose every column is known, are cut and spliced."""

import itertools

import numpy as np
import pytest

from lstmcore.decoding.forced import force_align
from lstmcore.splicing.agreement import agreement
from lstmcore.splicing.aligning import LEAST_AGREEMENT
from lstmcore.splicing.cuts import (
    AlignedLine,
    Cuts,
    find_cuts,
    ink_profile,
    likely_delays,
    stand_alone,
)
from lstmcore.splicing.splices import Source, Splicer

HEIGHT, GAP = 32, 3
SCRIPTS = {
    "latin": " abcdef",
    "arabic": " ابتثجح",
    "hebrew": " אבגדהו",
    "devanagari": " कखगिाी",
    "combining": " abcd\u0364\u0303",
}


def painted(ids, rng, delay):
    """Symbol n is a bar that is 2 n + 3 columns wide. Its peak comes late, and wobbles."""
    columns, peaks = [255] * 5, []
    for id_ in ids:
        width = 2 * id_ + 3 if id_ else 12
        peaks.append(len(columns) + width / 2 + delay + rng.uniform(-1, 1))
        columns += [0 if id_ else 255] * width + [255] * GAP
    pixels = np.full((HEIGHT, len(columns) + 5), 255, np.uint8)
    pixels[8:24, : len(columns)] = columns
    return pixels, AlignedLine(np.array(ids), np.array(peaks), ink_profile(pixels), HEIGHT)


def read(pixels):
    """Read the bars, and a wide gap as a space."""
    ids = []
    for ink, run in itertools.groupby(pixels[HEIGHT // 2] < 128):
        width = len(list(run))
        ids += [round((width - 3) / 2)] if ink else [0] * (width > 2 * GAP + 2 and bool(ids))
    return ids[:-1] if ids[-1] == 0 else ids


def splicer_of(symbols, delay=9, weights=None):
    rng = np.random.default_rng(0)
    words = ([*rng.choice(6, rng.integers(1, 6), p=weights) + 1, 0] for _ in itertools.count())
    texts = [
        [int(id_) for word in itertools.islice(words, 5) for id_ in word][:-1] for _ in range(20)
    ]
    return splicer_of_texts(texts, symbols, rng, delay), rng


def splicer_of_texts(texts, symbols, rng, delay=9):
    pixels, lines = zip(*(painted(ids, rng, delay) for ids in texts), strict=True)
    sources = map(
        Source, pixels, texts, find_cuts(lines, symbols, likely_delays(lines)[0]), strict=True
    )
    return Splicer(dict(enumerate(sources)), stand_alone(symbols))


def words_of(ids):
    return {tuple(word) for inked, word in itertools.groupby(ids, bool) if inked}


@pytest.mark.parametrize("delay", [-4, 0, 14])
@pytest.mark.parametrize("script", SCRIPTS)
def test_a_spliced_line_shows_its_symbols(script, delay):
    splicer, rng = splicer_of(SCRIPTS[script], delay)
    for base in splicer.sources:
        splice = splicer.splice(base, rng)
        image = splicer.image(splice)
        assert image.shape == (HEIGHT, splice.width)
        assert splice.ids != splicer.sources[base].ids
        assert list(filter(None, read(image))) == list(filter(None, splice.ids))
        assert 0 not in (splice.ids[0], splice.ids[-1])
        assert (0, 0) not in itertools.pairwise(splice.ids)


@pytest.mark.parametrize(
    ("script", "whole"), [("arabic", True), ("devanagari", True), ("latin", False)]
)
def test_joined_scripts_are_spliced_from_whole_words(script, whole):
    splicer, rng = splicer_of(SCRIPTS[script])
    known = set().union(*(words_of(source.ids) for source in splicer.sources.values()))
    spliced = set().union(*(words_of(splicer.splice(base, rng).ids) for base in splicer.sources))
    assert (spliced <= known) == whole


def test_a_combining_mark_keeps_its_letter():
    splicer, rng = splicer_of(SCRIPTS["combining"])
    known = {
        pair for source in splicer.sources.values() for pair in itertools.pairwise([0, *source.ids])
    }
    for source in splicer.sources.values():
        cuts = source.cuts.symbols[1:-1]
        assert all(source.ids[at - 1] == 0 for at in cuts if source.ids[at] > 4)
    for base in splicer.sources:
        pairs = itertools.pairwise([0, *splicer.splice(base, rng).ids])
        assert {pair for pair in pairs if pair[1] > 4} <= known


def test_pieces_under_their_neighbours_labels_do_not_agree():
    rng = np.random.default_rng(0)
    glyphs = rng.integers(2, size=(7, HEIGHT, 6), dtype=np.uint8) * 255
    texts, cuts = rng.integers(1, 7, (10, 12)), Cuts(np.arange(13) * 6, np.arange(13))
    right = [Source(np.hstack(glyphs[ids]), ids.tolist(), cuts) for ids in texts]
    shifted = [source._replace(ids=np.roll(source.ids, 1).tolist()) for source in right]
    assert agreement(right) == 1
    assert agreement(shifted) < LEAST_AGREEMENT


def test_rare_symbols_become_commoner():
    splicer, rng = splicer_of(SCRIPTS["latin"], weights=[0.02, *[0.196] * 5])
    given = np.concatenate([source.ids for source in splicer.sources.values()])
    spliced = np.concatenate([splicer.splice(n % 20, rng).ids for n in range(400)])
    assert np.mean(spliced == 1) > 1.2 * np.mean(given == 1) > 0


@pytest.mark.parametrize("seed", range(20))
def test_the_forced_path_is_the_best_of_all_that_spell_the_text(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet(np.ones(3), 5).astype(np.float32)
    labels = rng.integers(2, size=rng.integers(5)).astype(np.int32)
    scores = [
        np.log(probabilities[range(5), path]).sum()
        for path in itertools.product(range(3), repeat=5)
        if [code for code, _ in itertools.groupby(path) if code != 2] == labels.tolist()
    ]
    found = force_align(probabilities, labels, blank=2)
    assert (found.scores.sum() if found else 1) == pytest.approx(max(scores, default=1), 1e-5)


@pytest.mark.parametrize(("coherence", "only_known"), [(0, False), (1, True)])
def test_coherent_splices_put_only_those_symbols_together_that_the_lines_do(coherence, only_known):
    rng, symbols = np.random.default_rng(0), SCRIPTS["latin"]
    words = [[1, 2, 3], [4, 2, 5, 6], [6, 1]]
    texts = [[i for n in rng.integers(3, size=6) for i in (*words[n], 0)][:-1] for _ in range(20)]
    splicer = splicer_of_texts(texts, symbols, rng)
    splices = [splicer.splice(base, rng, coherence) for base in splicer.sources]
    known = {pair for ids in texts for pair in itertools.pairwise(ids)}
    made = {pair for splice in splices for pair in itertools.pairwise(splice.ids)}
    assert (made <= known) == only_known
    assert not any(splice.ids in texts for splice in splices)
