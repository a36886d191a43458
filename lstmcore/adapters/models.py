"""Checkpoints joined to a starter file."""

from dataclasses import replace
from pathlib import Path

from lstmcore.errors import LstmcoreError
from lstmcore.model.model import Model
from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.traineddata import read_starter


def load_with_starter(checkpoint: Path, starter_path: Path) -> Model:
    """Load a model and give it the starter's dictionaries and config, as lstmtraining does."""
    model, starter = load_model(checkpoint, starter_path), read_starter(starter_path)
    ours, theirs = model.codec, starter.codec
    if (ours.symbols, ours.recoder.codes) != (theirs.symbols, theirs.recoder.codes):
        raise LstmcoreError(
            f"{checkpoint}: it was trained with another alphabet than that of {starter_path}. Give "
            "the starter that it was trained with; or, to train on with the new alphabet, rename "
            "the checkpoint and give it as --continue_from."
        )
    return replace(model, dictionaries=starter.dictionaries, config=starter.config)
