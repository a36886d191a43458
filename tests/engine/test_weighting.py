"""The weights of a line's frames, against their formulas in NumPy."""

import numpy as np
import pytest

from lstmcore.backends.cpu.weighting import POWER, SMALLEST_ERROR, weigh_frames


def wrong_at(frames):
    errors = np.zeros((200, 5), np.float32)
    errors[frames, :2] = 1, -1
    return errors


@pytest.mark.parametrize("seed", range(20))
def test_a_frame_keeps_its_direction_and_counts_by_a_root_of_its_error(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 50), 3, rng.integers(2, 70)
    lines = (rng.normal(size=shape) * 10.0 ** rng.integers(-7, 0, (*shape[:2], 1))).astype("f4")
    expected = lines.copy()
    sizes = np.abs(lines[:, 1]).sum(axis=1, keepdims=True) / 2
    expected[:, 1] *= (sizes + SMALLEST_ERROR) ** (POWER - 1)
    weigh_frames(lines[:, 1])
    np.testing.assert_allclose(lines, expected, rtol=1e-5)


def test_a_wrong_stretch_is_let_go_and_a_single_error_is_not():
    errors = wrong_at([*range(0, 30, 2), 100])
    weigh_frames(errors, tolerance=3)
    assert errors[:30, 0].max() < 0.05
    assert errors[100, 0] > 0.95


def test_without_a_tolerance_a_wrong_stretch_counts_in_full():
    errors = wrong_at(range(30))
    weigh_frames(errors)
    np.testing.assert_allclose(errors, wrong_at(range(30)), rtol=1e-3)
