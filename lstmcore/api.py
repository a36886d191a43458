"""The Python interface: load a model, recognise images, evaluate. `lstmcore` exports all of it."""

# `Evaluation` is imported late, and `inspect.signature` must not look it up.
from __future__ import annotations

import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from PIL import Image

from lstmcore.corpus.shapes import rows_of_page
from lstmcore.decoding.reading import Reading
from lstmcore.engine.line_outputs import LineImage, TooWide, all_read
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.errors import InputError, LstmcoreError
from lstmcore.evaluation.dictionary import Grid, grid_search
from lstmcore.images.decode import flatten, read_image, to_array
from lstmcore.model.model import Model
from lstmcore.tessformat import installed
from lstmcore.tessformat.loading import load_model

if TYPE_CHECKING:
    from lstmcore.evaluation.assessment import Evaluation

__all__ = ["Grid", "LstmcoreError", "Reader", "evaluate", "load_model", "recognize"]

File = str | os.PathLike[str]
Picture = File | np.ndarray | Image.Image


def recognize(
    model: Model | File, images: Picture | Iterable[Picture], **options: Any
) -> list[Reading]:
    """Read line images, and return one Reading for each. The options are those of `Reader`."""
    with Reader(model, **options) as reader:
        return reader.read(images)


def evaluate(
    model: Model | File,
    ground_truth: File | Iterable[File],
    *,
    report: File | None = None,
    bag_rates: bool = False,
    grid: Grid | None = None,
    data: Mapping[str, Any] | None = None,
    **options: Any,
) -> Evaluation:
    """Score a model; see `Reader.evaluate`. The other options are those of `Reader`."""
    with Reader(model, **options) as reader:
        return reader.evaluate(
            ground_truth, report=report, bag_rates=bag_rates, grid=grid, data=data
        )


class Reader:
    """A model that is ready to read, with its threads. Use it in a `with` block.

    `model` is a Model, a path or an installed language; a checkpoint of lstmtraining also needs
    its `starter`. `invert` retries unsure lines as negatives. `vertical` turns tall images to the
    left (default: if the model is for vertical writing). `tesseract_version`, such as "5.3.0",
    names the Tesseract to agree with (default: the installed one, else the newest).
    """

    def __init__(
        self,
        model: Model | File,
        *,
        starter: File | None = None,
        dictionaries: bool = True,
        invert: bool = True,
        vertical: bool | None = None,
        tesseract_version: str | None = None,
        cores: int | None = None,
    ) -> None:
        version = installed.followed_version(tesseract_version)
        self._path = Path("model.traineddata")
        if not isinstance(model, Model):
            self._path = installed.find_model(os.fspath(model))
            model = load_model(self._path, os.fspath(starter) if starter else None)
        self.model = model
        self._generator = installed.noise_generator(version)
        self._workers = Workers(cores)
        self._vertical = model.vertical if vertical is None else vertical
        self._new_recognizer = partial(
            Recognizer, model, self._workers, version, dictionaries=dictionaries, invert=invert
        )
        self._recognizer = self._new_recognizer(vertical=self._vertical)

    def __enter__(self) -> Self:
        self._workers.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.__exit__()

    def read(self, images: Picture | Iterable[Picture]) -> list[Reading]:
        """Return one Reading per image. An unreadable image raises LstmcoreError."""
        return all_read(self.stream(images))

    def stream(self, images: Picture | Iterable[Picture]) -> Iterator[Reading | LstmcoreError]:
        """Yield readings in order and in bounded memory; an unreadable image yields its error."""
        return _stream(self._recognizer.stream_readings, images)

    def stream_texts(self, images: Picture | Iterable[Picture]) -> Iterator[str | LstmcoreError]:
        """Like `stream`, without the work for words and confidences."""
        return _stream(self._recognizer.stream_texts, images)

    def evaluate(
        self,
        ground_truth: File | Iterable[File],
        *,
        report: File | None = None,
        bag_rates: bool = False,
        grid: Grid | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> Evaluation:
        """Score the model on ground truth of any kind that training takes.

        `report` is an HTML file to write. `bag_rates` adds lstmeval's BCER and BWER, and `grid` a
        search over dictionary ratio and certainty offset; each reads the lines once more. `data`
        has settings of that section, as in `{"replace": {"ſ": "s"}, "exclude_texts": ["~~~"]}`.
        """
        # Recognition alone should not wait for these imports.
        from lstmcore.config.loading import load_settings
        from lstmcore.corpus.records import Handling
        from lstmcore.corpus.rules import Rules
        from lstmcore.corpus.sources import read_lines
        from lstmcore.evaluation import assessment, bags

        if grid and not self.model.dictionaries:
            raise LstmcoreError(
                "The model has no dictionaries, so ratio and offset change nothing. "
                "Leave out the grid search, or train with a word list."
            )
        paths = [ground_truth] if isinstance(ground_truth, str | os.PathLike) else ground_truth
        given = load_settings(
            overrides={f"data.{key}": one for key, one in (data or {}).items()}
        ).data
        vertical = self._vertical if given.vertical is None else given.vertical
        handling = Handling(given.cut, vertical, given.text_column)
        found = read_lines(map(Path, paths), handling, self._workers.cores, Rules.of(given))
        # Vertical lines arrive turned, and one that is now tall must not be turned again.
        recognizer = self._new_recognizer(vertical=False) if self._vertical else self._recognizer
        with tempfile.TemporaryFile() as spool:
            scored, faults = assessment.read_ground_truth(recognizer, found, spool, given)
            lines = scored.lines
            bcer = bwer = None
            if bag_rates:
                each = bags.score_as_lstmeval(
                    self.model, self._workers, lines.images, lines.truths, self._generator
                )
                bcer, bwer = bags.mean_rates(each) or (None, None)
            search = grid_search(recognizer, lines.images, lines.truths, grid) if grid else None
            if report:
                from lstmcore.report.standalone import write_model_report

                write_model_report(Path(report), self._path, scored, faults, vertical)
        results = tuple(
            map(assessment.LineResult, lines.names, lines.truths, scored.printed, strict=True)
        )
        rejected = tuple(fault for fault in faults if fault.rejected)
        return assessment.Evaluation(scored.scores, results, rejected, bcer, bwer, search)


def _stream[Result](
    read: Callable[[Iterable[LineImage]], Iterator[Result | LstmcoreError]],
    images: Picture | Iterable[Picture],
) -> Iterator[Result | LstmcoreError]:
    """Hand pictures of any kind to `read`, and name them in its errors."""
    pictures = (
        [images] if isinstance(images, str | os.PathLike | np.ndarray | Image.Image) else images
    )
    names: deque[str] = deque()

    def sources() -> Iterator[LineImage]:
        for number, picture in enumerate(pictures, 1):
            if isinstance(picture, str | os.PathLike):
                names.append(os.fspath(picture))
                yield partial(_line_image, Path(picture))
            else:
                names.append(f"image {number}")
                yield _in_memory(picture, names[-1])

    for result in read(sources()):
        name = names.popleft()
        yield LstmcoreError(f"{name}: {result}") if isinstance(result, TooWide) else result


def _line_image(path: Path) -> np.ndarray:
    return _unless_page(read_image(path), str(path))


def _unless_page(pixels: np.ndarray, name: str) -> np.ndarray:
    if rows := rows_of_page(pixels):
        cause = f"this is a whole page, with about {rows} rows of text, and lstmcore reads lines"
        remedy = "Read it with `tesseract PAGE stdout --tessdata-dir FOLDER -l NAME`, or cut it up."
        raise InputError(name, cause, remedy)
    return pixels


def _in_memory(picture: object, name: str) -> LineImage:
    """Take the pixels now, because the caller may close or reuse its image after this step."""
    try:
        image = Image.fromarray(_squeezed(picture)) if isinstance(picture, np.ndarray) else picture
        if not isinstance(image, Image.Image):
            raise TypeError(f"it is of type {type(picture).__name__}")
        if 0 in image.size:
            raise ValueError("it has no pixels")
        return partial(_unless_page, to_array(flatten(image)), name)
    except (OSError, TypeError, ValueError) as error:
        return partial(_refuse, name, str(error))


def _squeezed(array: np.ndarray) -> np.ndarray:
    if array.ndim not in (2, 3):
        raise ValueError(f"its shape is {array.shape}")
    return array[..., 0] if array.shape[2:] == (1,) else array


def _refuse(name: str, cause: str) -> np.ndarray:
    raise LstmcoreError(
        f"{name}: cannot be read ({cause}). Give a path, a PIL image, or a uint8 array of "
        "shape (height, width) or (height, width, 3)."
    )
