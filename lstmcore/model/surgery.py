"""Changing a trained model's alphabet or upper layers while keeping what it has learnt."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lstmcore.model.model import Model
from lstmcore.network.layers import SoftmaxLstm
from lstmcore.network.network import Matrix, Network
from lstmcore.network.vgsl import append_spec, parse_spec
from lstmcore.network.weights import initial_weights
from lstmcore.text.codec import Codec
from lstmcore.text.wordgraph import Dictionaries

# A new output starts with under 2% of the probability of a trained one. It is then learnt
# quickly, and yet no search takes it: Tesseract's dictionary steps need 3%.
STAND_IN_MARGIN = 4.0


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
    trained = old_output.of(model.weights)[:, list(sources.values())]
    new_output.of(weights)[:, list(sources)] = trained
    stand_ins = dict.fromkeys(new_codes(model.codec, codec), codec.blank)
    return with_stand_ins(_rebuilt(model, network, weights, codec), stand_ins)


def new_codes(old: Codec, new: Codec) -> list[int]:
    """List the codes for which `with_codec` finds no trained output."""
    return sorted(set(range(new.classes)) - _code_sources(old, new).keys())


def with_stand_ins(model: Model, stand_ins: Mapping[int, int]) -> Model:
    """Make each new output a fainter copy of a trained one, so that it never wins a frame."""
    weights = model.weights.copy()
    output = model.network.matrices[-1].of(weights)
    copies = Counter(stand_ins.values())
    for code, source in stand_ins.items():
        output[:, code] = output[:, source]
        output[-1, code] -= STAND_IN_MARGIN + math.log(copies[source])
    return replace(model, weights=weights)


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
