"""Reading and writing models as .traineddata files, and reading lstmtraining's own files."""

from dataclasses import dataclass
from pathlib import Path

from lstmcore.errors import LstmcoreError
from lstmcore.files import read_bytes, write_atomically
from lstmcore.model.model import Model
from lstmcore.tessformat import container, parameters, tables
from lstmcore.tessformat.binary import Malformed, Reader, blaming, pack, pack_string
from lstmcore.tessformat.container import Components
from lstmcore.tessformat.from_records import network_of, weights_of
from lstmcore.tessformat.records import LEARNING_RATE, pack_record, read_record
from lstmcore.tessformat.to_records import records_of
from lstmcore.tessformat.traps import check_exportable
from lstmcore.text.codec import Codec
from lstmcore.text.recoder import Recoder
from lstmcore.text.wordgraph import Dictionaries

_INT8, _RECODING = 1, 64
_ADAM_BETA, _MOMENTUM = 0.999, 0.5  # What stock models store; only lstmtraining reads them.


@dataclass(frozen=True)
class Starter:
    """What a .traineddata holds beside its network, which it need not have."""

    codec: Codec
    dictionaries: Dictionaries
    config: str


def read_traineddata(path: Path) -> Model:
    """Read the LSTM model of a .traineddata file."""
    with blaming(path, container.REMEDY):
        components = container.read_components(path)
        if container.LSTM not in components:
            raise LstmcoreError(f"{path}: {_why_no_network(components)}")
        return _read_model(Reader(components[container.LSTM], "the network"), components)


def read_checkpoint(path: Path, starter: Path) -> Model:
    """Read an lstmtraining checkpoint or a bare .lstm, which names its outputs by a starter."""
    components = _starter_components(starter)
    with blaming(starter, container.REMEDY):
        _read_starter(components)
    remedy = f"Check that the file is complete and that it was trained with {starter}."
    with blaming(path, remedy):
        stream = Reader(read_bytes(path, container.MAX_FILE_BYTES), "the network")
        return _read_model(stream, components)


def read_layers(path: Path) -> Model:
    """Read a checkpoint or a bare .lstm without its alphabet. It can only receive a new top."""
    with blaming(path, "Check that the file is complete."):
        root = read_record(Reader(read_bytes(path, container.MAX_FILE_BYTES), "the network"))
        network = network_of(root)
        return Model(network, weights_of(root, network)[0], Codec.from_texts([]))


def read_starter(path: Path) -> Starter:
    """Read the alphabet, codes, dictionaries and config of a starter or of a whole model."""
    with blaming(path, container.REMEDY):
        return _read_starter(_starter_components(path))


def write_traineddata(path: Path, model: Model) -> None:
    """Write a model for stock Tesseract, in 8 bits if it has them, or say why that would fail."""
    check_exportable(model, f"{path}: not written")
    config = parameters.with_preserved_spaces(model.config, model.codec.preserve_spaces)
    components = {
        container.CONFIG: parameters.with_trained_lines(config, model.trained_lines).encode(),
        container.LSTM: _pack_network(model),
        container.UNICHARSET: tables.pack_alphabet(model.codec.alphabet),
        container.RECODER: tables.pack_recoder(model.codec.recoder),
        container.VERSION: model.version.encode(),
    }
    for name, graph in model.dictionaries.items():
        components[container.GRAPHS[name]] = tables.pack_graph(graph)
    write_atomically(path, container.pack_components(components))


def _pack_network(model: Model) -> bytes:
    flags = _RECODING | (_INT8 if model.quantised else 0)
    counters = model.training_iteration, model.sample_iteration
    return (
        pack_record(records_of(model))
        + pack_string(str(model.network))
        + pack("iiiifff", flags, *counters, model.codec.blank, _ADAM_BETA, LEARNING_RATE, _MOMENTUM)
    )


def _why_no_network(components: Components) -> str:
    if container.UNICHARSET in components:
        return (
            "this is a starter file, with an alphabet but no network. "
            "Give a trained model, or a checkpoint with this file as finetune.starter."
        )
    if any(slot in components for slot in container.LEGACY):
        return (
            "this model is for Tesseract's legacy engine only and has no LSTM network. "
            "Take the language's model from tessdata_best or tessdata_fast."
        )
    return f"this file holds no model. {container.REMEDY}"


def _has_tables(components: Components) -> bool:
    return container.UNICHARSET in components and container.RECODER in components


def _starter_components(path: Path) -> Components:
    with blaming(path, container.REMEDY):
        components = container.read_components(path)
    if not _has_tables(components):
        raise LstmcoreError(
            f"{path}: this file has no LSTM alphabet. Give the .traineddata that "
            "combine_lang_model made, or a trained LSTM model."
        )
    return components


def _read_starter(components: Components) -> Starter:
    alphabet = tables.read_alphabet(Reader(components[container.UNICHARSET], "the alphabet"))
    recoder = tables.read_recoder(Reader(components[container.RECODER], "the recoder"))
    # The last placeholder stands for the blank. Without placeholders, an extra entry does.
    blank = recoder.codes[: alphabet.reserved][-1] if alphabet.reserved > 1 else recoder.codes[-1]
    config, _ = parameters.split_trained_lines(_text(components, container.CONFIG))
    codec = Codec(alphabet, recoder, blank[0], parameters.preserves_spaces(config))
    dictionaries = _read_dictionaries(components)
    if flaw := codec.flaw() or dictionaries.flaw(len(alphabet)):
        raise Malformed(f"the file is damaged ({flaw})")
    return Starter(codec, dictionaries, config)


def _read_model(stream: Reader, components: Components) -> Model:
    root = read_record(stream)
    network = network_of(root)
    weights, quantised = weights_of(root, network)
    # The earliest models keep the alphabet and the recoder in the network's own stream.
    apart = _has_tables(components)
    alphabet = tables.read_alphabet(
        Reader(components[container.UNICHARSET], "the alphabet") if apart else stream
    )
    stream.blob()  # The spec, which is only a remark.
    flags, training_iteration, sample_iteration, blank, *_ = stream.fields("iiiifff")
    if bool(flags & _INT8) != bool(quantised):
        raise Malformed("the network is damaged (its 8-bit flag disagrees with its matrices)")
    if flags & _RECODING:
        recoder = tables.read_recoder(
            Reader(components[container.RECODER], "the recoder") if apart else stream
        )
    else:
        recoder = Recoder(tuple((id_,) for id_ in range(len(alphabet) + (alphabet.reserved == 1))))
    config, trained_lines = parameters.split_trained_lines(_text(components, container.CONFIG))
    model = Model(
        network=network,
        weights=weights,
        codec=Codec(alphabet, recoder, blank, parameters.preserves_spaces(config)),
        dictionaries=_read_dictionaries(components),
        quantised=quantised,
        config=config,
        sample_iteration=sample_iteration,
        training_iteration=training_iteration,
        version=_text(components, container.VERSION),
        trained_lines=trained_lines,
    )
    if flaw := model.flaw():
        raise Malformed(f"the model cannot be used ({flaw})")
    return model


def _read_dictionaries(components: Components) -> Dictionaries:
    graphs = {
        name: tables.read_graph(Reader(components[slot], f"the dictionary of {name}"))
        for name, slot in container.GRAPHS.items()
        if slot in components
    }
    return Dictionaries(**graphs)


def _text(components: Components, slot: int) -> str:
    reader = Reader(components.get(slot, b""), "the config or version")
    return reader.decode(reader.take(reader.remaining))
