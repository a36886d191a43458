"""The bound on decoded images."""

import numpy as np
import pytest

from lstmcore.corpus.cache import ImageCache


@pytest.mark.parametrize(("levels", "kept"), [((0, 255), 100), ((0, 1, 255), 20), ((0, 254), 20)])
def test_images_come_back_unchanged_and_bilevel_ones_take_an_eighth(levels, kept):
    images = np.random.default_rng(0).choice(np.uint8(levels), (100, 50, 1003))
    cache, decoded = ImageCache(megabytes=1), []
    for key, image in [*enumerate(images)] * 2:
        found = cache.get(key, lambda key=key: decoded.append(key) or images[key])
        np.testing.assert_array_equal(found, image)
    assert decoded == [*range(100), *range(kept, 100)]
