"""Grey and thresholded looks: both occur, and the text survives them."""

import numpy as np
import pytest

from lstmcore.images.scanning import rescan
from tests.samples import line_image

LINE = line_image("Any line of print, long enough to cross a texture's edge twice. " * 2, 0, 28, 0)


def test_a_black_and_white_line_turns_grey_and_keeps_its_text():
    binary = np.where(LINE < 128, 0, 255).astype(np.uint8)
    scans = [rescan(binary, seed).pixels for seed in range(100)]
    assert 30 < sum(np.median(scan) < 245 for scan in scans) < 60
    assert min(np.corrcoef(scan.ravel(), binary.ravel())[0, 1] for scan in scans) > 0.6
    np.testing.assert_array_equal(rescan(binary, 7).pixels, scans[7])


def test_light_ink_survives_too():
    scans = (rescan(255 - LINE, seed).pixels for seed in range(100))
    assert max(np.corrcoef(scan.ravel(), LINE.ravel())[0, 1] for scan in scans) < -0.6


def test_thresholding_leaves_shaded_paper_white():
    shaded = ((60 + 0.7 * LINE) * np.linspace(0.55, 1, LINE.shape[1])).astype(np.uint8)
    scans = (rescan(shaded, seed).pixels for seed in range(200))
    thresholded = [scan for scan in scans if np.median(scan) == 255]
    assert len(thresholded) > 10
    for scan in thresholded:
        assert scan[LINE == 255].min() > 128 > scan[LINE == 0].max()


@pytest.mark.parametrize("seed", range(60))
def test_any_image_keeps_its_shape(seed):
    rng = np.random.default_rng(seed)
    size = (*rng.choice([1, 2, 3, 36, 200], 2), *[(), (3,)][seed % 2])
    image = rng.integers(0, rng.choice([1, 256]), size, np.uint8)
    result = rescan(image, seed).pixels
    assert (result.shape, result.dtype) == (image.shape, np.uint8)


def test_harsh_scans_differ_more_and_still_show_their_text():
    def likeness(harshness):
        scans = (rescan(LINE, seed, harshness).pixels for seed in range(100))
        return [np.corrcoef(scan.ravel(), LINE.ravel())[0, 1] for scan in scans]

    assert np.mean(likeness(1)) < np.mean(likeness(0)) - 0.02
    assert min(likeness(1)) > 0.4
