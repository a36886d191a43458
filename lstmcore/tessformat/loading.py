"""Loading a model from whatever kind of file holds it."""

from pathlib import Path
from typing import Literal

from lstmcore.errors import LstmcoreError
from lstmcore.model.model import Model
from lstmcore.tessformat.binary import pack_string
from lstmcore.tessformat.container import read_head
from lstmcore.tessformat.installed import find_model
from lstmcore.tessformat.traineddata import read_checkpoint, read_traineddata


def file_kind(path: Path) -> Literal["hdf5", "checkpoint", "traineddata"]:
    """Tell by its first bytes how to read a file. A bare .lstm reads like a checkpoint."""
    head = read_head(path)
    if head.startswith(b"\x89HDF"):
        return "hdf5"
    return "checkpoint" if head.startswith(b"\0" + pack_string("Series")) else "traineddata"


def load_model(path_or_language: str | Path, starter: str | Path | None = None) -> Model:
    """Load a .traineddata, an installed language, a checkpoint of ours or one of lstmtraining.

    Only the last needs `starter`, the .traineddata that it was trained with.
    """
    path = find_model(path_or_language)
    kind = file_kind(path)
    if kind == "traineddata":
        return read_traineddata(path)
    if kind == "hdf5":
        from lstmcore.model.store import load_stored  # h5py is slow to import.

        return load_stored(path)
    if starter is None:
        raise LstmcoreError(
            f"{path}: an lstmtraining checkpoint or .lstm file has no alphabet. Also give the "
            ".traineddata that it was trained with (--starter, or finetune.starter in training)."
        )
    return read_checkpoint(path, find_model(starter))
