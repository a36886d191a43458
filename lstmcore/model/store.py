"""Models in HDF5: the form of start.h5, of the stages' outputs and of every checkpoint."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from lstmcore import hdf5
from lstmcore.errors import LstmcoreError
from lstmcore.model.model import Model
from lstmcore.model.notes import STORED_NOTES, Notes
from lstmcore.network.network import MAX_WEIGHTS
from lstmcore.network.vgsl import parse_spec
from lstmcore.network.weights import Quantised
from lstmcore.text.alphabet import Alphabet, Entry
from lstmcore.text.codec import Codec
from lstmcore.text.recoder import Recoder
from lstmcore.text.wordgraph import Dictionaries, WordGraph


@contextmanager
def model_file(path: Path, model: Model, key: str, notes: Notes | None) -> Iterator[h5py.File]:
    """Write a model file atomically. The caller may add to it."""
    with hdf5.create(path, "model", key) as file:
        file.attrs["notes"] = json.dumps(STORED_NOTES.dump(notes or Notes()))
        write_model(file.create_group("model"), model)
        yield file


def save_model(
    path: Path, model: Model, key: str, notes: Notes | None = None, original: Model | None = None
) -> None:
    """`original` is the start model before it was adapted."""
    with model_file(path, model, key, notes) as file:
        if original:
            write_model(file.create_group("original"), original)


def load_stored(path: Path) -> Model:
    """Read the model of a model file or checkpoint."""
    with hdf5.open_file(path, "model") as file:
        return read_model(file["model"])


def read_original(path: Path) -> Model | None:
    """Read the start model, as the user gave it, from start.h5. None means from scratch."""
    return _other_model(path, "original")


def read_measured(path: Path) -> Model | None:
    """Read the model that never saw the validation lines from best.h5, if its own has."""
    return _other_model(path, "measured")


def _other_model(path: Path, name: str) -> Model | None:
    with hdf5.open_file(path, "model") as file:
        return read_model(file[name]) if name in file else None


def read_notes(path: Path) -> Notes:
    """Read the notes of a model file or checkpoint."""
    with hdf5.open_file(path, "model") as file:
        try:
            return STORED_NOTES.load(dict(json.loads(file.attrs["notes"])))
        except (ValueError, TypeError) as error:
            raise _damaged(file, "its notes cannot be read") from error


def write_model(group: h5py.Group, model: Model) -> None:
    """Store a model in an empty group. Every array carries a checksum."""
    codec = model.codec
    description = {
        "spec": str(model.network),
        "alphabet": codec.alphabet.entries,
        "codes": codec.recoder.codes,
        "blank": codec.blank,
        "preserve_spaces": codec.preserve_spaces,
        "dictionaries": {name: graph.alphabet_size for name, graph in model.dictionaries.items()},
        "config": model.config,
        "sample_iteration": int(model.sample_iteration),
        "training_iteration": int(model.training_iteration),
        "version": model.version,
    }
    arrays: dict[str, np.ndarray] = {
        "description": np.frombuffer(json.dumps(description).encode(), np.uint8),
        "weights": np.asarray(model.weights, np.float32),
    }
    if model.trained_lines:
        arrays["trained_lines"] = np.frombuffer(model.trained_lines, np.uint8)
    if model.quantised:
        arrays |= {"int8_values": model.quantised.values, "int8_scales": model.quantised.scales}
    arrays |= {name: graph.edges for name, graph in model.dictionaries.items()}
    for name, array in arrays.items():
        group.create_dataset(name, data=array, chunks=array.shape, fletcher32=True)


def read_model(group: h5py.Group) -> Model:
    """Read what `write_model` stored."""
    try:
        model = _read_parts(group)
    except (ValueError, TypeError) as error:
        raise _damaged(group, str(error)) from error
    if flaw := model.flaw():
        raise _damaged(group, flaw)
    return model


def _read_parts(group: h5py.Group) -> Model:
    described = json.loads(_array(group, "description", np.uint8).tobytes())
    codec = Codec(
        Alphabet(tuple(Entry(*entry) for entry in described["alphabet"])),
        Recoder(tuple(map(tuple, described["codes"]))),
        described["blank"],
        described["preserve_spaces"],
    )
    quantised = None
    if "int8_values" in group:
        values = _array(group, "int8_values", np.int8)
        quantised = Quantised(values, _array(group, "int8_scales", np.float64))
    graphs = {
        name: WordGraph(_array(group, name, np.uint64), size)
        for name, size in described["dictionaries"].items()
    }
    return Model(
        network=parse_spec(described["spec"], codec.classes),
        weights=_array(group, "weights", np.float32),
        codec=codec,
        dictionaries=Dictionaries(**graphs),
        quantised=quantised,
        config=described["config"],
        sample_iteration=described["sample_iteration"],
        training_iteration=described["training_iteration"],
        version=described["version"],
        trained_lines=read_trained_lines(group),
    )


def read_trained_lines(group: h5py.Group) -> bytes:
    return _array(group, "trained_lines", np.uint8).tobytes() if "trained_lines" in group else b""


def _array(group: h5py.Group, name: str, dtype: type) -> np.ndarray:
    dataset = group[name]
    if not isinstance(dataset, h5py.Dataset) or dataset.ndim != 1 or dataset.dtype != dtype:
        raise ValueError(f"'{name}' is not an array of the right kind")
    if dataset.size > MAX_WEIGHTS or dataset.nbytes > dataset.id.get_storage_size():
        raise ValueError(f"'{name}' claims more values than the file holds")
    return dataset[()]


def _damaged(group: h5py.Group, cause: str) -> LstmcoreError:
    return LstmcoreError(
        f"{group.file.filename}: the model is damaged ({cause}). "
        "Restore the file, or use another checkpoint."
    )
