import numpy as np
import pytest

from lstmcore.images.contrast import black_and_white
from lstmcore.images.prepare import network_input, scale_line
from lstmcore.images.sizes import scaled_size
from lstmcore.network.layers import Input


def test_black_and_white_are_quantiles_of_the_middle_rows_extremes():
    image = np.zeros((3, 10), np.uint8)
    image[1] = [0, 200, 10, 220, 30, 240, 30, 240, 50, 255]
    # The first of the minima 10, 30, 30, 50, and the third of the maxima 200, 220, 240, 240.
    assert black_and_white(image) == (11, 240.5)


def test_a_row_without_extremes_takes_the_full_range():
    assert black_and_white(np.full((4, 9), 128, np.uint8)) == (1, 256)


def test_inputs_are_not_clamped():
    image = np.array([[0] * 5, [150, 99, 199, 99, 150], [250] * 5], np.uint8)
    expected = (np.array([0, 199, 250]) - 99.5) / 50.25 - 1
    assert network_input(image, Input(3, 0, 1))[:, 2, 0] == pytest.approx(expected)


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize(
    ("source", "height", "expected"),
    [
        (Input(36, 0, 1), 60, (36, 180, 1)),
        (Input(36, 0, 3), 60, (36, 180, 3)),
        (Input(1, 0, 30), 60, (1, 150, 30)),
        (Input(0, 0, 1), 60, (48, 240, 1)),
        (Input(0, 0, 1), 40, (40, 300, 1)),
    ],
)
def test_each_kind_of_input_gets_its_shape(source, height, expected, channels):
    image = np.random.default_rng(0).integers(0, 256, (height, 300, *channels), np.uint8)
    scaled = scale_line(image, source)
    pixels = network_input(scaled, source)
    assert scaled.shape[1::-1] == scaled_size(300, height, source)
    assert (pixels.shape, pixels.dtype, pixels.flags.c_contiguous) == (expected, np.float32, True)


def test_columns_hold_the_pixels_from_top_to_bottom():
    image = np.random.default_rng(1).integers(0, 256, (8, 20), np.uint8)
    upright = network_input(image, Input(8, 0, 1))
    np.testing.assert_array_equal(network_input(image, Input(1, 0, 8))[0], upright[..., 0].T)


def test_colour_inputs_keep_their_contrast():
    image = np.full((2, 4, 3), (0, 51, 255), np.uint8)
    assert network_input(image, Input(2, 0, 3))[1, 2] == pytest.approx([-1, -0.6, 1])
