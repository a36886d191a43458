"""The first model of a run: new, or a start model adapted to the ground truth."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from lstmcore.config.finetune import FinetuneSettings
from lstmcore.config.network import DEFAULT_SPEC, QUICK_SPEC
from lstmcore.errors import LstmcoreError
from lstmcore.model import surgery
from lstmcore.model.model import VERTICAL_MARK, Model
from lstmcore.model.notes import Notes
from lstmcore.model.store import save_model
from lstmcore.model.trained_lines import with_lines
from lstmcore.network.network import Network
from lstmcore.network.vgsl import parse_spec
from lstmcore.network.weights import initial_weights
from lstmcore.tessformat import parameters, traps
from lstmcore.tessformat.installed import find_model
from lstmcore.tessformat.loading import file_kind, load_model
from lstmcore.tessformat.traineddata import read_layers, read_starter
from lstmcore.text import wordlists
from lstmcore.text.codec import Codec
from lstmcore.text.normalise import describe
from lstmcore.text.wordgraph import Dictionaries
from lstmcore.training.start_model import locate, sample_cer

if TYPE_CHECKING:
    from lstmcore.config.settings import Settings
    from lstmcore.corpus.store import Corpus

logger = logging.getLogger(__name__)

_CHARACTERS_SHOWN = 40


def initialise(corpus: Corpus, settings: Settings, output: Path, key: str) -> None:
    """Write start.h5. Its alphabet covers the training and validation lines, never the test."""
    finetune = settings.finetune
    texts = [corpus.texts[line] for line in (*corpus.train, *corpus.validation)]
    start_path = locate(settings.start_model, corpus) if settings.start_model else None
    layers = load_start(start_path, finetune) if start_path else None
    model = first_model(texts, settings, layers)
    memory = with_lines(layers.trained_lines if layers else b"", corpus.digests(corpus.train))
    model = replace(model, trained_lines=memory)
    start = layers if layers and not layers.flaw() else None  # Without an alphabet it cannot read.

    same_layers = finetune.append_index is None
    new_codes = surgery.new_codes(start.codec, model.codec) if start and same_layers else []
    if new_codes:
        from lstmcore.training.stand_ins import find_stand_ins  # Only fine-tunes need Numba.

        model = surgery.with_stand_ins(model, find_stand_ins(model, new_codes, corpus))

    keeps = start and same_layers and not finetune.only_data_characters
    keeping, rehearsal = finetune.rehearsal if keeps else 0.0, []
    if start and keeping:
        from lstmcore.training.rehearsal import write_rehearsal

        rehearsal = write_rehearsal(start, model.codec, finetune, settings.seed)

    lacking = model.codec.missing(texts)
    added = start.codec.missing(texts) - lacking if start else Counter[str]()
    frozen = _frozen_matrices(model.network, finetune.freeze, bool(added))
    warnings = [*traps.misprints(model.codec), *_order_warnings(model.codec, texts)]
    if lacking:
        warnings.append(
            f"The alphabet of {finetune.alphabet_from} lacks {_listed(lacking)}. "
            "Lines with these are not trained on; unset finetune.alphabet_from to use them."
        )
    notes = Notes(
        fine_tuning=layers is not None,
        start_model=str(start_path) if start_path else None,
        fresh_layers=not same_layers,
        new_codes=new_codes,
        new_characters=dict(added.most_common()),
        frozen=frozen,
        warnings=warnings,
        keeping=keeping,
        rehearsal=rehearsal,
        start_cer=sample_cer(start, corpus) if start else None,
    )
    save_model(output, model, key, notes, original=start)

    if layers:
        logger.info("Starting from %s%s.", start_path, " (8-bit)" if layers.quantised else "")
    symbols = len(model.codec.alphabet.ids)
    logger.info("%s: %s weights, %d symbols.", model.network, f"{model.network.size:,}", symbols)
    if added:
        logger.info("New characters: %s.", _listed(added))
    if frozen:
        logger.info("Frozen: %s.", ", ".join(frozen))
    for warning in warnings:
        logger.warning(warning)


def load_start(path: Path, finetune: FinetuneSettings) -> Model:
    """Load the start model. If its top is to be replaced, it need not have an alphabet."""
    if (
        finetune.append_index is not None
        and not finetune.starter
        and file_kind(path) == "checkpoint"
    ):
        return read_layers(path)
    return load_model(path, finetune.starter)


def first_model(texts: Sequence[str], settings: Settings, start: Model | None) -> Model:
    """Make the float model that training begins with."""
    finetune = settings.finetune
    starter = read_starter(find_model(finetune.alphabet_from)) if finetune.alphabet_from else None
    if starter:
        codec = starter.codec.with_exact_printing()
        if starter.dictionaries:
            codec = codec.with_word_breaks() or codec
    elif start:
        codec = start.codec.covering(texts)
        codec = codec.subset(texts) if finetune.only_data_characters else codec
    else:
        codec = Codec.from_texts(texts)
    if trap := traps.alphabet_trap(codec):
        source = finetune.alphabet_from or "The alphabet"
        raise LstmcoreError(f"{source} would not work in Tesseract: {trap}.")

    model = _adapted(start, codec, settings) if start else _untrained(codec, settings)
    if trap := traps.network_trap(model.network):
        raise LstmcoreError(f"{model.network} would not work in Tesseract: {trap}.")
    if starter:
        model = replace(model, dictionaries=starter.dictionaries, config=starter.config)
    name = f"lstmcore{VERTICAL_MARK}" if settings.data.vertical else "lstmcore"
    origin = f", from {start.version}" if start and start.version else ""
    return replace(
        model,
        dictionaries=_with_lists(model.dictionaries, codec, finetune),
        config=parameters.carried_over(model.config, set().union(*texts)),
        version=f"{name} {version('lstmcore')}{origin}",
    )


def _untrained(codec: Codec, settings: Settings) -> Model:
    finetune = settings.finetune
    if finetune.append_index is not None or finetune.freeze:
        raise LstmcoreError(
            "finetune.append_index and finetune.freeze apply to the layers of a start model. "
            "Give one with --start-model, or unset them."
        )
    usual = QUICK_SPEC if settings.train.quick else DEFAULT_SPEC
    network = parse_spec(settings.network.spec or usual, codec.classes)
    return Model(network, initial_weights(network, settings.seed, codec.blank), codec)


def _adapted(start: Model, codec: Codec, settings: Settings) -> Model:
    index, spec, network = settings.finetune.append_index, settings.network.spec, start.network
    if index is None:
        if spec and not _builds(spec, network):
            raise LstmcoreError(
                f"network.spec differs from the start model's layers, {network}. Unset it to keep "
                "them, or set finetune.append_index to the last layer to keep before those of the "
                "spec."
            )
        return surgery.with_codec(start, codec)
    if index >= len(network.layers):
        raise LstmcoreError(
            f"finetune.append_index is {index}, but it must come before the start model's output. "
            f"The layers are {_numbered(network)}."
        )
    if not spec:
        raise LstmcoreError(
            "finetune.append_index needs the layers to append. "
            "Set network.spec to them, for example [Lfx256 O1c1]."
        )
    return surgery.with_new_top(start, index, spec, codec, settings.seed)


def _builds(spec: str, network: Network) -> bool:
    has_input = spec.lstrip("[ \t\n")[:1].isdigit()
    return has_input and parse_spec(spec, network.classes) == network


def _with_lists(old: Dictionaries, codec: Codec, finetune: FinetuneSettings) -> Dictionaries:
    """Replace each dictionary for which the user gave a list."""
    words, numbers, marks = finetune.word_list, finetune.number_list, finetune.punctuation_list
    return Dictionaries(
        words=wordlists.word_graph(words, codec) if words else old.words,
        numbers=wordlists.number_graph(numbers, codec) if numbers else old.numbers,
        punctuation=wordlists.punctuation_graph(marks, codec) if marks else old.punctuation,
    )


def _frozen_matrices(network: Network, layers: Sequence[int], alphabet_grew: bool) -> list[str]:
    frozen = [matrix.name for matrix in network.matrices if matrix.layer in layers]
    if max(layers, default=0) > len(network.layers):
        problem = f"there is no layer {max(layers)}"
    elif len(frozen) == len(network.matrices):
        problem = "no layer would be left to train"
    elif alphabet_grew and len(network.layers) in layers:
        problem = "a frozen output could not learn the new characters"
    else:
        return frozen
    raise LstmcoreError(f"finetune.freeze: {problem}. The layers are {_numbered(network)}.")


def _order_warnings(codec: Codec, texts: Sequence[str]) -> list[str]:
    """Tell of lines that Tesseract prints in another order whatever the network reads."""
    if not codec.bidirectional:
        return []
    spelt = (text for text in texts if not codec.alphabet.missing(text))
    pairs = ((text, codec.text(codec.visual_ids(text))) for text in spelt)
    lost = [(text, read) for text, read in pairs if text != read and sorted(text) == sorted(read)]
    if not lost:
        return []
    text, read = min(lost, key=lambda pair: len(pair[0]))
    return [
        f"Tesseract cannot print {len(lost):,} of {len(texts):,} lines in the given order, because "
        f"of how they mix directions. They are still trained on. It prints '{text}' as '{read}'."
    ]


def _numbered(network: Network) -> str:
    layers = enumerate((network.input, *network.layers))
    return "; ".join(f"{index}: {layer}" for index, layer in layers)


def _listed(counts: Counter[str]) -> str:
    commonest = counts.most_common(_CHARACTERS_SHOWN)
    listed = ", ".join(f"{describe(character)} x {count:,}" for character, count in commonest)
    hidden = len(counts) - len(commonest)
    return f"{listed} and {hidden:,} more" if hidden else listed
