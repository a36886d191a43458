"""A look inside training: texts, pictures of outputs and targets, and weight statistics."""

import logging
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from lstmcore.config.train import TrainSettings
from lstmcore.files import atomic
from lstmcore.model.model import Model
from lstmcore.network.network import Network
from lstmcore.optim.max_change import Restraint
from lstmcore.training.feed import Draw, Feed, Trace, Visit
from lstmcore.training.state import Learner

log = logging.getLogger(__name__)

EVERY_LINE = -1
PLOT_HEIGHT = 80
VISIBLE_PROBABILITY = 0.02
_GOLDEN_ANGLE = 137.5  # Neighbouring classes get distant hues.


class Debugger:
    """Shows one line in every `debug_interval`. Pictures go to `folder`, if there is one."""

    def __init__(
        self, lines: Feed, model: Model, settings: TrainSettings, folder: Path | None
    ) -> None:
        self._lines, self._model, self._folder = lines, model, folder
        self._interval = settings.debug_interval

    def wants(self, lines_drawn: int) -> bool:
        return self._interval != 0 and lines_drawn % self._interval == 0

    def show(self, learner: Learner, draws: list[Draw], visits: list[Visit]) -> None:
        """Log the traced lines of a minibatch that `learner` has not yet counted."""
        for iteration, (draw, visit) in enumerate(
            zip(draws, visits, strict=True), learner.sample_iteration
        ):
            if visit.trace is None:
                continue
            self._log_texts(iteration, draw, visit.trace)
            if self._interval == EVERY_LINE:
                continue
            for line in weight_statistics(self._model.network, learner.weights):
                log.info("%s", line)
            if self._folder:
                with atomic(self._folder / f"iteration_{iteration:07}.png") as path:
                    picture(visit.trace, self._model).save(path, "PNG")

    def show_restraint(self, restraint: Restraint) -> None:
        """Log Kaldi's line for a step on which max-change acted."""
        log.log(logging.INFO if self._interval else logging.DEBUG, "%s", restraint)

    def _log_texts(self, iteration: int, draw: Draw, trace: Trace) -> None:
        upright = slice(None, None, -1 if draw.upside_down else 1)
        log.info("Iteration %d: GROUND  TRUTH : %s", iteration, draw.truth.text)
        for title, frames in (("ALIGNED TRUTH", trace.targets), ("BEST OCR TEXT", trace.outputs)):
            text = self._lines.text(frames[upright].clip(0, 1))
            log.info("Iteration %d: %s : %s", iteration, title, text)


def weight_statistics(network: Network, weights: np.ndarray) -> list[str]:
    """Describe each matrix in one line."""
    lines = []
    for matrix in network.matrices:
        values = matrix.of(weights).astype(np.float64)
        median, high, largest = np.percentile(np.abs(values), [50, 99, 100])
        lines.append(
            f"{matrix.name}: {matrix.size:,} weights, mean {values.mean():.3g}, "
            f"deviation {values.std():.3g}; magnitudes: median {median:.3g}, "
            f"99th percentile {high:.3g}, largest {largest:.3g}"
        )
    return lines


def picture(trace: Trace, model: Model) -> Image.Image:
    """Draw the input, and below it the outputs and the targets: one curve for each class."""
    pixels = trace.pixels
    grey = pixels[0].T if len(pixels) == 1 else pixels.mean(axis=2)
    line = Image.fromarray(np.clip(127.5 * (grey + 1), 0, 255).astype(np.uint8))
    stride = model.network.x_reduction
    width = max(line.width, stride * len(trace.outputs))
    canvas = Image.new("RGB", (width, line.height + 2 * PLOT_HEIGHT), "white")
    canvas.paste(line)
    pen = ImageDraw.Draw(canvas)
    for place, (title, frames) in enumerate(
        (("outputs", trace.outputs), ("targets", trace.targets))
    ):
        top = line.height + place * PLOT_HEIGHT
        across = (np.arange(len(frames)) + 0.5) * stride
        for code in np.flatnonzero(frames.max(axis=0) > VISIBLE_PROBABILITY):
            down = top + PLOT_HEIGHT - 2 - frames[:, code] * (PLOT_HEIGHT - 16)
            hue = ImageColor.getrgb(f"hsl({code * _GOLDEN_ANGLE % 360:.0f},90%,40%)")
            points = np.column_stack([across, down]).ravel().tolist()
            pen.line(points, "silver" if code == model.codec.blank else hue)
        pen.text((2, top + 1), title, "black")
    return canvas
