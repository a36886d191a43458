"""The noise that Tesseract puts around a line: which generator, and from which seed."""

from dataclasses import dataclass

import numpy as np

from lstmcore.backends.cpu.generators import (
    LCG_FACTOR,
    LCG_INCREMENT,
    MINSTD_FACTOR,
    MINSTD_MODULUS,
    fill_with_noise,
)


@dataclass(frozen=True)
class Noise:
    """Tesseract 5.0.0 to 5.5.0 draw with "minstd"; 4.1, and 5.5.1 onward, with "lcg64"."""

    sample_iteration: int
    generator: str = "lcg64"

    def first_state(self) -> int:
        """Return the generator's state once it is seeded and has discarded a draw."""
        seed = self.sample_iteration * 0x10000001 % 2**64
        if self.generator == "minstd":
            return (seed % MINSTD_MODULUS or 1) * MINSTD_FACTOR % MINSTD_MODULUS
        return (seed * LCG_FACTOR + LCG_INCREMENT) % 2**64


def padded(
    pixels: np.ndarray, width: int, noise: Noise, state: np.ndarray, int8: bool
) -> np.ndarray:
    """Cut a line to a fixed width, or fill it up with noise. The draws advance `state[0]`."""
    height, own, depth = pixels.shape
    filler = np.empty((height, max(width - own, 0), depth), np.float32)
    fill_with_noise(filler.reshape(-1), state, noise.generator == "minstd", int8)
    return np.concatenate([pixels[:, :width], filler], axis=1)
