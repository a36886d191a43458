"""The first model of a run: new, or a start model adapted to the ground truth."""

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
from lstmcore.network.network import Network
from lstmcore.network.vgsl import parse_spec
from lstmcore.network.weights import initial_weights
from lstmcore.tessformat import parameters, traps
from lstmcore.tessformat.installed import find_model
from lstmcore.tessformat.loading import file_kind, load_model
from lstmcore.tessformat.traineddata import read_layers, read_starter
from lstmcore.text import wordlists
from lstmcore.text.codec import Codec
from lstmcore.text.look_alikes import respelt
from lstmcore.text.wordgraph import Dictionaries

if TYPE_CHECKING:
    from lstmcore.config.settings import Settings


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
    else:
        model = replace(model, dictionaries=respelt(model.dictionaries, codec.alphabet, texts))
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
            f"The layers are {numbered_layers(network)}."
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


def numbered_layers(network: Network) -> str:
    layers = enumerate((network.input, *network.layers))
    return "; ".join(f"{index}: {layer}" for index, layer in layers)
