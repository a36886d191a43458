"""Warping, against Pillow's affine transform."""

import numpy as np
import pytest
from PIL import Image

from lstmcore.images.warping import Frame, warp

SAME_LEVELS = np.arange(256, dtype=np.uint8)


@pytest.mark.parametrize("seed", range(10))
def test_a_frame_without_a_wave_is_an_affine_map(seed):
    rng = np.random.default_rng(seed)
    coarse = Image.fromarray(rng.integers(256, size=(20, 40), dtype=np.uint8))
    source = coarse.resize((200, 100), Image.Resampling.BICUBIC)
    height, width = rng.integers(20, 90, 2).tolist()
    middle, across, down = rng.uniform(-10, 10, (3, 2)) + np.array([(100, 50), (120, 0), (0, 50)])
    rows = np.column_stack([across / width, down / height, middle - across / 2 - down / 2])
    expected = source.transform(
        (width, height), Image.Transform.AFFINE, rows.ravel().tolist(), Image.Resampling.BILINEAR
    )
    frame = Frame(*(tuple(pair.tolist()) for pair in (middle, across, down)))
    found = warp(np.asarray(source), frame, (height, width), 255, SAME_LEVELS)
    assert np.abs(found - np.asarray(expected, int)).max() <= 1


def test_paper_lies_beyond_the_source_and_takes_the_new_levels_too():
    colour = np.full((10, 10, 3), (10, 20, 30), np.uint8)
    frame = Frame((5.0, 5.0), across=(30.0, 0.0), down=(0.0, 10.0))
    found = warp(colour, frame, (10, 30), 200, 255 - SAME_LEVELS)
    assert (found[:, 10:20] == 255 - colour).all()
    assert (found[:, :9] == 55).all()
    assert (found[:, 21:] == 55).all()
