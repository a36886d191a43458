"""Everything that is needed to read a line."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from lstmcore.errors import LstmcoreError
from lstmcore.network.network import Network
from lstmcore.network.weights import Quantised, dequantise, quantise
from lstmcore.text.codec import Codec
from lstmcore.text.wordgraph import Dictionaries

VERTICAL_MARK = "_vert"
"""Tesseract's models for vertical writing have this in their names and version texts."""


@dataclass(frozen=True, eq=False)
class Model:
    """A network with its weights, the codec of its outputs, and what Tesseract keeps beside them.

    `weights` are real values, also for an 8-bit model. `config` holds Tesseract's `name value`
    lines. `sample_iteration` seeds the noise at the border of convolutions. `trained_lines` is
    kept by `trained_lines.with_lines`.
    """

    network: Network
    weights: NDArray[np.float32]
    codec: Codec
    dictionaries: Dictionaries = field(default_factory=Dictionaries)
    quantised: Quantised | None = None
    config: str = ""
    sample_iteration: int = 0
    training_iteration: int = 0
    version: str = ""
    trained_lines: bytes = b""

    @property
    def vertical(self) -> bool:
        """Whether the model reads columns that have been turned to the left."""
        return VERTICAL_MARK in self.version

    def to_int8(self) -> Model:
        """Round the weights to 8 bits. `network.int8_obstacle` tells beforehand if this fails."""
        if self.quantised is not None:
            return self
        if obstacle := self.network.int8_obstacle:
            raise LstmcoreError(f"There can be no 8-bit model: {obstacle}. Use the float model.")
        if not np.isfinite(self.weights).all():
            raise LstmcoreError("There can be no 8-bit model: some weights are not finite.")
        quantised = quantise(self.network, self.weights)
        return replace(self, weights=dequantise(self.network, quantised), quantised=quantised)

    def flaw(self) -> str | None:
        """Say why the parts do not make a model that can be run, if they do not."""
        if flaw := self.codec.flaw():
            return flaw
        if self.codec.classes != self.network.classes:
            return (
                f"the network has {self.network.classes} outputs, "
                f"but the alphabet has {self.codec.classes} codes"
            )
        size, columns = self.network.size, self.network.matrices[-1].columns.stop
        if self.weights.shape != (size,):
            return f"the network needs {size:,} weights, but there are {self.weights.size:,}"
        if not np.isfinite(self.weights).all():
            return "some weights are not finite"
        rounded = self.quantised
        if rounded and (rounded.values.shape, rounded.scales.shape) != ((size,), (columns,)):
            return "the 8-bit weights do not fit the network"
        return self.dictionaries.flaw(len(self.codec.alphabet))
