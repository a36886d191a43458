"""The black and white image on which Tesseract analyses the layout of a page.

On it, Tesseract finds the same lines as on the scan, with far less time and memory.
"""

import numpy as np
from PIL import Image, ImageChops

# A channel shows ink if the pixels on one side of its threshold are fewer than this share.
MOST_INK = 0.25


def binarised(image: Image.Image) -> Image.Image:
    """Threshold each channel as Tesseract does. A pixel that is ink in any of them is black."""
    if image.mode == "1":
        return image
    histograms = np.reshape(image.histogram(), (-1, 256))
    splits = {channel: _otsu(counts) for channel, counts in enumerate(histograms)}
    lopsided = {channel: abs(dark - 0.5) for channel, (_, dark) in splits.items() if 0 < dark < 1}
    clear = [channel for channel in lopsided if lopsided[channel] > 0.5 - MOST_INK]
    result = Image.new("1", image.size, 255)
    for channel in clear or sorted(lopsided, key=lambda channel: -lopsided[channel])[:1]:
        threshold, dark = splits[channel]
        paper = [255 * ((level > threshold) == (dark < 0.5)) for level in range(256)]
        result = ImageChops.logical_and(result, image.getchannel(channel).point(paper, "1"))
    result.info = image.info
    return result


def _otsu(counts: np.ndarray) -> tuple[int, float]:
    """Return the last level of the darker class by Otsu's method, and that class's share."""
    darker, sums = counts.cumsum(dtype=float), (counts * np.arange(256)).cumsum(dtype=float)
    lighter = darker[-1] - darker
    apart = (sums[-1] - sums) / np.maximum(lighter, 1) - sums / np.maximum(darker, 1)
    threshold = int(np.argmax(apart * apart * darker * lighter))
    return threshold, float(darker[threshold] / darker[-1])
