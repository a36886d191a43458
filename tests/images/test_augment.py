"""Augmentation: reproducible, within its limits, and with both of Tesseract's framings."""

import numpy as np
import pytest

from lstmcore.images.augment import augment
from lstmcore.images.prepare import scale_line
from lstmcore.network.layers import Input

SHAPE = Input(36, 0, 1)


def bar(height=80, width=600, margin=20):
    image = np.full((height, width), 230, np.uint8)
    image[margin:-margin, margin:-margin] = 20
    return image


def test_the_same_seeds_give_the_same_image_and_strength_zero_changes_nothing():
    first, again, other = (augment(bar(), SHAPE, 1, seed, 1.0, 1) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    np.testing.assert_array_equal(augment(bar(), SHAPE, 1, 1, 0.0, 1), scale_line(bar(), SHAPE))


def test_the_lines_of_a_minibatch_stay_equally_wide():
    for minibatch in range(20):
        assert len({augment(bar(), SHAPE, minibatch, line, 1.0, 1).shape for line in range(4)}) == 1


def test_both_framings_occur_and_the_ink_stays_in_view():
    inked = [augment(bar(), SHAPE, seed, seed, 1.0, 1) < 110 for seed in range(200)]
    heights = np.array([ink.sum(axis=0).max() / 36 for ink in inked])
    assert (heights > 0.75).mean() > 0.1  # 40 rows of ink in 48, as Tesseract cuts them
    assert (heights < 0.44).mean() > 0.03
    assert heights.min() > 0.3


@pytest.mark.parametrize("seed", range(60))
def test_any_image_gives_the_networks_height_and_room_for_its_text(seed):
    rng = np.random.default_rng(seed)
    size = (*rng.choice([1, 2, 9, 36, 70, 400], 2), *[(), (3,)][seed % 2])
    image = rng.integers(0, rng.choice([1, 256]), size, np.uint8)
    shape = [SHAPE, Input(1, 0, 24), Input(0, 0, 3)][seed % 3]
    plain = scale_line(image, shape)
    result = augment(image, shape, seed, seed, 2.0, plain.shape[1])
    assert (result.dtype, len(result), result.shape[2:]) == (np.uint8, len(plain), plain.shape[2:])
    assert result.shape[1] >= plain.shape[1]
