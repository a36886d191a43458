"""Scaling and grey conversion against the Leptonica that Tesseract is linked to."""

import ctypes
import ctypes.util

import numpy as np
import pytest

from lstmcore.images.prepare import to_grey
from lstmcore.images.scaling import scale, sharpen
from lstmcore.images.sizes import size_after


class Leptonica:
    """Calls a function from image to image on NumPy arrays."""

    def __init__(self, name):
        self.library = ctypes.CDLL(name)
        self.library.pixCreate.restype = ctypes.c_void_p
        self.library.pixGetData.restype = ctypes.POINTER(ctypes.c_uint32)

    def call(self, name, image, *arguments):
        height, width = image.shape[:2]
        source = ctypes.c_void_p(self.library.pixCreate(width, height, 8 * 4 ** (image.ndim - 2)))
        words = self._words(source)
        padded = np.zeros((height, words.shape[1] * 4), np.uint8)
        self._pixels(source, padded)[...] = image
        words[...] = padded.view(">u4")
        function = getattr(self.library, name)
        function.restype = ctypes.c_void_p
        result = ctypes.c_void_p(function(source, *arguments))
        pixels = self._pixels(result, self._words(result).astype(">u4").view(np.uint8))
        for pix in (source, result):
            self.library.pixDestroy(ctypes.byref(pix))
        return pixels

    def scale(self, image, factor):
        return self.call("pixScale", image, ctypes.c_float(factor), ctypes.c_float(factor))

    def _words(self, pix):
        shape = self.library.pixGetHeight(pix), self.library.pixGetWpl(pix)
        return np.ctypeslib.as_array(self.library.pixGetData(pix), shape)

    def _pixels(self, pix, rows):
        if self.library.pixGetDepth(pix) == 8:
            return rows[:, : self.library.pixGetWidth(pix)]
        return rows.reshape(len(rows), -1, 4)[..., :3]


@pytest.fixture(scope="module")
def leptonica(tesseract):
    name = ctypes.util.find_library("lept") or ctypes.util.find_library("leptonica")
    if not name:
        pytest.skip("Tesseract's Leptonica is not on the library path")
    return Leptonica(name)


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("target", [36, 48])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_every_height_scales_as_in_leptonica(leptonica, target, channels):
    widths = np.random.default_rng(target)
    for height in [*range(3, 200), 240, 288, 384, 576, 768, 1000, 1800, 2400, 2500]:
        image = noise(height, height, int(widths.integers(60, 400)), *channels)
        factor = np.float32(target) / np.float32(height)
        expected = leptonica.scale(image, factor)
        np.testing.assert_array_equal(scale(image, factor), expected, f"height {height}")
        assert size_after(image.shape[1], height, factor) == expected.shape[1::-1]


@pytest.mark.parametrize(("height", "width"), [(67, 7001), (700, 30000), (40, 30000), (67, 5)])
def test_long_and_short_lines_scale_as_in_leptonica(leptonica, height, width):
    image = noise(1, height, width) | 128
    np.testing.assert_array_equal(scale(image, 36 / height), leptonica.scale(image, 36 / height))


def test_grey_is_mixed_as_in_leptonica(leptonica):
    image = noise(2, 300, 1000, 3)
    np.testing.assert_array_equal(to_grey(image), leptonica.call("pixConvertTo8", image, 0))


@pytest.mark.parametrize("height", [1, 2, 5, 18, 40, 72, 100, 576, 5000])
@pytest.mark.parametrize("width", [1, 2, 3, 9])
def test_slivers_keep_their_level_and_have_the_promised_size(height, width):
    scaled = scale(np.full((height, width), 200, np.uint8), 36 / height)
    assert scaled.shape[::-1] == size_after(width, height, 36 / height)
    assert np.isin(scaled, (199, 200)).all()


def test_sharpening_deepens_a_dot_and_leaves_its_input_alone():
    image = np.full((5, 5), 190, np.uint8)
    image[2, 2] = 100
    expected = np.pad([[192, 192, 192], [192, 84, 192], [192, 192, 192]], 1, constant_values=190)
    np.testing.assert_array_equal(sharpen(image, 1, 0.2), expected)
    assert image[2, 2] == 100
