"""From transcribed lines and a model that reads them to a splicer."""

from collections.abc import Callable, Mapping

import numpy as np
from rapidfuzz.distance import Levenshtein

from lstmcore.decoding.forced import force_align
from lstmcore.decoding.search import Decoder
from lstmcore.engine.line_outputs import LineOutputs, Treatment, all_read
from lstmcore.engine.workers import Workers
from lstmcore.images.prepare import to_grey
from lstmcore.images.scaling import scale
from lstmcore.model.model import Model
from lstmcore.splicing.agreement import agreement
from lstmcore.splicing.cuts import AlignedLine, find_cuts, ink_profile, likely_delays, stand_alone
from lstmcore.splicing.splices import Source, Splicer

MOST_LOSS = 1.5  # per code. Above this, the model does not know where a line's characters are.
TALLEST = 96  # pixels; taller lines are scaled down, to save memory and time
LINES_AT_ONCE = 32
# Wrong cuts would teach wrong labels. So pieces of one symbol must look alike or, where there are
# too few to tell, the model must read what is spliced.
LEAST_AGREEMENT, SURE_AGREEMENT = 0.5, 0.75
MOST_ERROR = 0.12


def splicer_for(
    model: Model, texts: Mapping[int, str], image: Callable[[int], np.ndarray], workers: Workers
) -> Splicer | None:
    """Cut the numbered lines that the model can follow. `image` gives each with dark ink.

    There is no splicer unless the cuts prove to be right.
    """
    codec, lines = model.codec, list(texts)
    outputs = LineOutputs(model, workers, Treatment("lcg64"))
    aligned, pixels = {}, {}
    for start in range(0, len(lines), LINES_AT_ONCE):
        some = lines[start : start + LINES_AT_ONCE]
        images = workers.map(image, some)
        for line, given, read in zip(some, images, outputs.map(images, np.copy), strict=True):
            ids, labels = codec.visual_ids(texts[line]), codec.encode(texts[line])
            if len(ids) < 2 or not isinstance(read, np.ndarray):
                continue
            path = force_align(read, labels, codec.blank)
            if path is None or -path.scores.sum() > MOST_LOSS * len(labels):
                continue
            grey = pixels[line] = to_grey(scale(given, min(TALLEST / len(given), 1)))
            first_codes = np.cumsum([0, *(len(codec.recoder.codes[id_]) for id_ in ids[:-1])])
            peaks = (path.starts[first_codes] + 0.5) * grey.shape[1] / len(read)
            aligned[line] = AlignedLine(np.array(ids), peaks, ink_profile(grey), len(grey))
    if not aligned:
        return None

    def cut(delay: float) -> dict[int, Source]:
        cuts = find_cuts([*aligned.values()], codec.symbols, delay)
        return {
            line: Source(pixels[line], aligned[line].ids.tolist(), each)
            for line, each in zip(aligned, cuts, strict=True)
        }

    trials, alone = [], stand_alone(codec.symbols)
    for sources in map(cut, likely_delays([*aligned.values()])):
        trials.append((agreement(sources.values()), sources))
        if trials[-1][0] > SURE_AGREEMENT:
            break
    share, sources = max(trials, key=lambda trial: trial[0])
    if share > LEAST_AGREEMENT:
        return Splicer(sources, alone)
    splicer = Splicer(trials[0][1], alone)
    return splicer if _error(splicer, model, outputs) < MOST_ERROR else None


def _error(splicer: Splicer, model: Model, outputs: LineOutputs) -> float:
    """Return the share of the symbols in some spliced lines that the model does not find there."""
    rng, decoder = np.random.default_rng(0), Decoder(model.codec, None, 1.0, 0.0)
    bases = rng.choice(list(splicer.sources), LINES_AT_ONCE).tolist()
    splices = [splicer.splice(base, rng) for base in bases]
    readings = outputs.map(map(splicer.image, splices), lambda read: decoder.decode(read).ids)
    pairs = zip(splices, all_read(readings), strict=True)
    edits = sum(Levenshtein.distance(splice.ids, ids.tolist()) for splice, ids in pairs)
    return edits / max(sum(len(splice.ids) for splice in splices), 1)
