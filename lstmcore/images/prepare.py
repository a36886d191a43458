"""From a line image to a network's input, exactly as Tesseract does it.

Images are uint8, (height, width) or (height, width, 3).
"""

import numpy as np
from numpy import float32

from lstmcore.images.contrast import BLACK_QUANTILE, black_and_white, stretch
from lstmcore.images.scaling import scale
from lstmcore.images.sizes import InputShape, scale_factor


def scale_line(image: np.ndarray, input_shape: InputShape) -> np.ndarray:
    """Scale a line to the network's height. Colour stays colour, and `image` may be returned."""
    return scale(image, scale_factor(len(image), input_shape))


def network_input(
    scaled: np.ndarray, input_shape: InputShape, black_quantile: float = BLACK_QUANTILE
) -> np.ndarray:
    """Turn a scaled line, grey or colour, into float32 (height, width, depth)."""
    columns = input_shape.height == 1
    if input_shape.depth == 3 and not columns:
        return stretch(scaled if scaled.ndim == 3 else np.dstack([scaled] * 3), 0, 255)
    grey = to_grey(scaled)
    # Tesseract takes any depth of 3 for colour here, and leaves its contrast alone.
    black, white = (0, 255) if input_shape.depth == 3 else black_and_white(grey, black_quantile)
    return stretch(grey.T[np.newaxis] if columns else grey[..., np.newaxis], black, white)


def to_grey(image: np.ndarray) -> np.ndarray:
    """Mix colour to grey with Leptonica's weights, which are not Pillow's."""
    if image.ndim == 2:
        return image
    red, green, blue = np.moveaxis(image, 2, 0)
    mixed = float32(0.3) * red + float32(0.5) * green + float32(0.2) * blue
    return (mixed.astype(np.float64) + 0.5).astype(np.uint8)
