"""What a plan is asked to compute."""

from dataclasses import dataclass

from lstmcore.network.network import Network
from lstmcore.plan.commands import View


@dataclass(frozen=True)
class Request:
    """What a plan computes. With a `blank` it trains, and without one it recognises.

    `int8` is Tesseract's arithmetic for 8-bit models. `int16` allows rounded products in training.
    `sampling` is the variance that the backward pass may add by leaving out frames.
    """

    network: Network
    height: int
    blank: int | None = None
    frozen: frozenset[str] = frozenset()
    dropout: float = 0.0
    int8: bool = False
    int16: bool = False
    sampling: float = 0.0


def pixels_per_step(network: Network, view: View) -> int:
    """Return what a line's width is divided by to give its steps; 0 if it has just one step."""
    return view.steps.per_unit and network.x_reduction // view.steps.per_unit
