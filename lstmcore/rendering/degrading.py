"""Making drawn text look printed and scanned."""

import numpy as np
from PIL import Image, ImageFilter, ImageOps

BINARISED_SHARE = 0.25
MAX_DRIFT = 0.2  # How far a skewed line climbs from end to end, in font sizes.


def degrade(ink: Image.Image, size: int, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Return a grey line on paper with margins. At strength 0 it is clean black on white."""
    margins = rng.uniform(0.08, [0.4, 0.25, 0.4, 0.25]) * size
    left, top, right, bottom = (int(margin) + 1 for margin in margins)
    ink = ImageOps.expand(ink, (left, top, right, bottom))
    if strength == 0:
        return 255 - np.asarray(ink)
    cover = _printed(_skewed(ink, size, strength, rng), size, strength, rng)
    return _scanned(cover, size, strength, rng)


def _skewed(ink: Image.Image, size: int, strength: float, rng: np.random.Generator) -> Image.Image:
    """Stretch the line a little and let it climb or fall."""
    stretch = 1 + 0.06 * strength * rng.uniform(-1, 1)
    width = round(ink.width * stretch)
    drift = strength * rng.uniform(-1, 1) * min(MAX_DRIFT * size, 0.02 * width)
    mapping = (1 / stretch, 0, 0, drift / width, 1, -max(drift, 0))
    shape = width, ink.height + round(abs(drift))
    return ink.transform(shape, Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR)


def _printed(ink: Image.Image, size: int, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Let ink spread or thin, with ragged edges, pale patches and specks. Return its cover."""
    radius = size * strength * rng.uniform(0.005, 0.02)
    soft = np.asarray(ink.filter(ImageFilter.GaussianBlur(radius)), np.float32) / 255
    # The threshold follows the darkest ink, so that thin strokes are not thinned away.
    soft /= max(float(soft.max()), 0.01)
    ragged = 0.08 * strength * _field(soft.shape, max(size // 16, 1), rng) * np.minimum(4 * soft, 1)
    threshold = 0.47 + 0.1 * strength * rng.uniform(-1, 0.6)
    cover = np.clip(0.5 + 2 * (soft + ragged - threshold), 0, 1) * (soft > 0.02)
    cover *= 1 - 0.12 * strength * _field(soft.shape, size, rng).clip(0, 2)
    specks = rng.poisson(strength * rng.uniform(0, 0.3) * cover.size / size**2)
    cover[rng.integers(len(cover), size=specks), rng.integers(cover.shape[1], size=specks)] = 1
    return cover


def _scanned(cover: np.ndarray, size: int, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Add uneven paper, the scanner's blur and noise, and sometimes binarise."""
    paper, ink = 255 - 40 * strength * rng.random(), 45 * strength * rng.random()
    grey = Image.fromarray((paper + (ink - paper) * cover).astype(np.uint8))
    blurred = grey.filter(ImageFilter.GaussianBlur(size * strength * rng.uniform(0, 0.015)))
    pixels = np.asarray(blurred, np.float32) + 3 * strength * _field(cover.shape, 2 * size, rng)
    pixels += 6 * strength * rng.random() * rng.standard_normal(cover.shape, np.float32)
    if rng.random() < BINARISED_SHARE * min(strength, 1):
        return np.where(pixels < 0.58 * paper + 0.42 * ink, 0, 255).astype(np.uint8)
    return pixels.clip(0, 255).astype(np.uint8)


def _field(shape: tuple[int, ...], grain: int, rng: np.random.Generator) -> np.ndarray:
    """Return smooth noise of about unit size, with features `grain` pixels wide."""
    height, width = shape
    coarse = rng.standard_normal((height // grain + 2, width // grain + 2), np.float32)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BILINEAR))
