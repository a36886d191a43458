"""The facts that `lstmcore inspect` shows about a file."""

from collections import Counter
from pathlib import Path
from typing import Any

from lstmcore.model.model import Model
from lstmcore.tessformat import container, parameters, traps
from lstmcore.tessformat.binary import blaming
from lstmcore.tessformat.installed import find_model
from lstmcore.tessformat.loading import file_kind, load_model
from lstmcore.tessformat.traineddata import Starter, read_starter
from lstmcore.text.alphabet import LETTER

Facts = dict[str, Any]


def describe_file(path_or_language: str | Path, starter: Path | None = None) -> Facts:
    """Gather JSON-able facts about any model file, starter file or HDF5 file of ours."""
    path = find_model(path_or_language)
    kind = file_kind(path)
    facts: Facts = {"file": str(path), "bytes": path.stat().st_size}
    if kind == "hdf5":
        return facts | _stored_facts(path)
    if kind == "checkpoint":
        return facts | {"kind": "lstmtraining network"} | _model_facts(load_model(path, starter))
    with blaming(path, container.REMEDY):
        slots = container.read_components(path).keys()
    if container.LSTM not in slots and container.UNICHARSET in slots:
        return facts | {"kind": "starter traineddata"} | _language_facts(read_starter(path))
    facts |= {"kind": "traineddata", "legacy_engine": not slots.isdisjoint(container.LEGACY)}
    return facts | _model_facts(load_model(path))


def _stored_facts(path: Path) -> Facts:
    # Imported here, so that a .traineddata is described without loading h5py.
    from lstmcore import hdf5
    from lstmcore.corpus.store import Corpus
    from lstmcore.model.notes import STORED_NOTES
    from lstmcore.model.store import load_stored, read_notes

    with hdf5.open_file(path) as file:
        facts: Facts = {name: str(file.attrs[name]) for name in ("kind", "id", "lstmcore")}
        facts["format_version"] = int(file.attrs["format_version"])
        contents = list(file)
    if facts["kind"] == "model":
        facts |= _model_facts(load_stored(path))
        notes = STORED_NOTES.dump(read_notes(path))
        return facts | {"trainer_state": "trainer" in contents, "notes": notes}
    if facts["kind"] == "corpus":
        with Corpus(path) as corpus:
            return facts | corpus.summary()
    return facts | {"contents": contents}


def _model_facts(model: Model) -> Facts:
    network = model.network
    layers = {"0": f"input {network.input}"}
    for index, layer in enumerate(network.layers, 1):
        size = sum(matrix.size for matrix in network.matrices if matrix.layer == index)
        layers[str(index)] = f"{layer} ({size:,} weights)" if size else str(layer)
    return {
        "version": model.version,
        "precision": "8-bit" if model.quantised else "float",
        "spec": str(network),
        "weights": network.size,
        "layers": layers,
        "training_iteration": model.training_iteration,
        "sample_iteration": model.sample_iteration,
    } | _language_facts(model)


def _language_facts(source: Model | Starter) -> Facts:
    codec = source.codec
    entries = codec.alphabet.entries[codec.alphabet.reserved :]
    scripts = Counter(entry.script for entry in entries if entry.properties & LETTER)
    graphs = source.dictionaries.items()
    config = parameters.with_preserved_spaces(source.config, codec.preserve_spaces)
    return {
        "alphabet": {
            "size": len(codec.alphabet.ids),
            "codes": codec.classes,
            "most_codes_per_symbol": max(map(len, codec.recoder.codes)),
            "blank": codec.blank,
            "scripts": [script for script, _ in scripts.most_common()],
            "right_to_left": codec.bidirectional,
            "symbols": sorted(entry.text for entry in entries),
        },
        "dictionary_edges": {name: len(graph.edges) for name, graph in graphs},
        "config": parameters.values(config),
        "warnings": traps.misprints(codec),
    }
