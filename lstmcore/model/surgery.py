"""Changing a trained model's alphabet or upper layers while keeping what it has learnt."""

import math
import unicodedata
from collections import Counter
from dataclasses import replace

import numpy as np

from lstmcore.model.model import Model
from lstmcore.network.layers import SoftmaxLstm
from lstmcore.network.network import Matrix, Network
from lstmcore.network.vgsl import append_spec, parse_spec
from lstmcore.network.weights import initial_weights
from lstmcore.text.codec import Codec
from lstmcore.text.wordgraph import Dictionaries

# A new character starts as a look-alike with under 1% of its probability: enough to be learnt
# quickly, and too little for the search to take it.
LOOK_ALIKE_MARGIN = 5.0


def with_codec(model: Model, codec: Codec) -> Model:
    """Return a float model with another alphabet that reads the shared symbols as before."""
    network = parse_spec(str(model.network), codec.classes)
    weights = np.zeros(network.size, np.float32)
    sources = _code_sources(model.codec, codec)
    *hidden, (old_output, new_output) = zip(model.network.matrices, network.matrices, strict=True)
    for old, new in hidden:
        if isinstance(old.owner, SoftmaxLstm):
            _copy_feedback_gates(old, old.of(model.weights), new.of(weights), sources)
        else:
            new.of(weights)[:] = old.of(model.weights)
    look_alikes = _look_alikes(model.codec, codec, sources)
    _fill_output(old_output.of(model.weights), new_output.of(weights), sources, look_alikes)
    return _rebuilt(model, network, weights, codec)


def with_new_top(model: Model, index: int, spec: str, codec: Codec, seed: int) -> Model:
    """Keep layers 0 (the input) to `index` of a model, and add the untrained layers of a spec."""
    network = append_spec(model.network.input, model.network.layers[:index], spec, codec.classes)
    weights = initial_weights(network, seed, codec.blank)
    kept = sum(matrix.size for matrix in network.matrices if matrix.layer <= index)
    weights[:kept] = model.weights[:kept]
    return _rebuilt(model, network, weights, codec)


def _rebuilt(model: Model, network: Network, weights: np.ndarray, codec: Codec) -> Model:
    dictionaries = model.dictionaries
    if codec.symbols[: len(model.codec.symbols)] != model.codec.symbols:
        new_ids = np.array([codec.alphabet.ids.get(symbol, -1) for symbol in model.codec.symbols])
        size = len(codec.alphabet)
        graphs = {name: graph.renumbered(new_ids, size) for name, graph in dictionaries.items()}
        dictionaries = Dictionaries(**graphs)
    return replace(
        model,
        network=network,
        weights=weights,
        codec=codec,
        dictionaries=dictionaries,
        quantised=None,
    )


def _code_sources(old: Codec, new: Codec) -> dict[int, int]:
    """Map new codes to the old ones that stand at the same place in the same symbol."""
    sources = {new.blank: old.blank}
    old_codes = dict(zip(old.symbols, old.recoder.codes, strict=False))
    for symbol, codes in zip(new.symbols, new.recoder.codes, strict=False):
        before = old_codes.get(symbol, ())
        if len(before) == len(codes):
            for code, source in zip(codes, before, strict=True):
                if source != old.blank:
                    sources.setdefault(code, source)
    return sources


def _look_alikes(old: Codec, new: Codec, sources: dict[int, int]) -> dict[int, int]:
    """Map the codes of new characters to old ones: ſ to s, é to e, a sign to its cluster."""
    known = {
        symbol: old.recoder.codes[id_][0]
        for symbol, id_ in old.alphabet.ids.items()
        if len(old.recoder.codes[id_]) == 1
    }
    found: dict[int, int] = {}
    for symbol, id_ in new.alphabet.ids.items():
        code, *more = new.recoder.codes[id_]
        if not more and code not in sources:
            base = unicodedata.normalize("NFKD", symbol).strip()[:1]
            normed = new.alphabet.entries[id_].normed
            for other in (symbol + "\u200c", base, normed, base.swapcase()):
                if other in known:
                    found.setdefault(code, known[other])
    return found


def _fill_output(
    old: np.ndarray, new: np.ndarray, sources: dict[int, int], look_alikes: dict[int, int]
) -> None:
    """Carry trained outputs over, and give new ones weights that can never win a frame."""
    new[:] = old.mean(axis=1, keepdims=True)
    new[-1] -= math.log(1 + new.shape[1] - len(sources))
    new[:, list(sources)] = old[:, list(sources.values())]
    copies = Counter(look_alikes.values())
    for code, source in look_alikes.items():
        new[:, code] = old[:, source]
        new[-1, code] -= LOOK_ALIKE_MARGIN + math.log(copies[source])


def _copy_feedback_gates(
    matrix: Matrix, old: np.ndarray, new: np.ndarray, sources: dict[int, int]
) -> None:
    """Copy the gates of a softmax LSTM, whose middle rows take the outputs or their bits."""
    assert isinstance(matrix.owner, SoftmaxLstm)
    first, last = matrix.inputs - matrix.recurrent, -(matrix.owner.size + 1)
    new[:first], new[last:] = old[:first], old[last:]
    old_feedback, new_feedback = old[first:last], new[first:last]
    if matrix.owner.binary:
        bits = min(len(old_feedback), len(new_feedback))
        new_feedback[:bits] = old_feedback[:bits]
    else:
        new_feedback[list(sources)] = old_feedback[list(sources.values())]
