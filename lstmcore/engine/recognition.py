"""Reading line images as `tesseract --psm 13` reads them, or as `lstmeval` does."""

from collections.abc import Iterable, Iterator

import numpy as np

from lstmcore.config.optimization import LOOPED, OptimizeOptions
from lstmcore.decoding.reading import Reading, reading_of, text_of
from lstmcore.decoding.search import Decoded, Decoder
from lstmcore.engine.line_outputs import LineImage, LineOutputs, Treatment, all_read
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.model.model import Model
from lstmcore.tessformat import installed, parameters


class Recognizer:
    """Reads lines with one model. An image may be a function that returns it inside a worker.

    `version` is the Tesseract to agree with. `vertical` turns tall images to the left first, which
    the lines of a corpus never need. The model's config can forbid characters, and change or
    forbid the inversion.
    """

    def __init__(
        self,
        model: Model,
        workers: Workers,
        version: installed.Version,
        *,
        dictionaries: bool = True,
        invert: bool = True,
        vertical: bool = False,
        options: OptimizeOptions = LOOPED,
    ) -> None:
        self.model = model
        self._config = parameters.values(model.config)
        threshold = self._threshold(installed.invert_threshold(version)) if invert else 0.0
        generator = installed.noise_generator(version)
        treatment = Treatment(generator, threshold, vertical, skip_blank=True)
        self.outputs = LineOutputs(model, workers, treatment, options)
        self._decoder = self.decoder(dictionaries)

    def decoder(self, dictionaries: bool) -> Decoder:
        """Make a decoder for `outputs`."""
        return Decoder(
            self.model.codec,
            self.model.dictionaries if dictionaries else None,
            plain=self.model.network.loss == "plain",
            always_pool=True,
            forbidden=self._forbidden_ids(),
        )

    def stream_readings(self, images: Iterable[LineImage]) -> Iterator[Reading | LstmcoreError]:
        """Yield readings in order as they are ready, with errors in place of unreadable images."""
        return self.outputs.map(images, self._reading)

    def stream_texts(self, images: Iterable[LineImage]) -> Iterator[str | LstmcoreError]:
        """Yield texts in order as they are ready, with errors in place of unreadable images."""
        return self.outputs.map(images, self._text)

    def _reading(self, probabilities: np.ndarray) -> Reading:
        return reading_of(self._decoder.decode(probabilities), self.model.codec)

    def _text(self, probabilities: np.ndarray) -> str:
        return text_of(self._decoder.decode(probabilities), self.model.codec)

    def _threshold(self, default: float) -> float:
        if self._config.get("tessedit_do_invert", "").startswith(tuple("0FfNn")):
            return 0.0
        try:
            return float(self._config.get("invert_threshold", default))
        except ValueError:
            return default  # Tesseract, too, ignores a value that is no number.

    def _forbidden_ids(self) -> set[int]:
        alphabet = self.model.codec.alphabet

        def listed(name: str) -> set[int]:
            characters = self._config.get(f"tessedit_char_{name}", "")
            return {id_ for text, id_ in alphabet.ids.items() if text in characters}

        everything = set(range(len(alphabet)))
        allowed = listed("whitelist") if self._config.get("tessedit_char_whitelist") else everything
        return (everything - allowed | listed("blacklist")) - listed("unblacklist")


def read_as_lstmeval(
    model: Model, workers: Workers, images: Iterable[LineImage], generator: str
) -> list[Decoded]:
    """Read without dictionaries or inversion, with each line's number as its noise seed."""
    decoder = Decoder(model.codec, None, 1.0, 0.0, plain=model.network.loss == "plain")
    outputs = LineOutputs(model, workers, Treatment(generator, numbered_noise=True))
    return all_read(outputs.map(images, decoder.decode))
