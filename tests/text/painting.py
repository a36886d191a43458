"""A model that reads codes painted as bits, so that stock Tesseract says whatever we choose."""

import numpy as np
from PIL import Image

from lstmcore.model.model import Model
from lstmcore.network.vgsl import parse_spec
from lstmcore.tessformat.traineddata import write_traineddata

BITS, HEIGHT = 14, 40


def _bits(codes):
    return np.asarray(codes)[None, :] >> np.arange(BITS)[:, None] & 1


def painted_model(codec, gain=6.0, **fields):
    """Each output scores how well the top of a column matches its number in binary."""
    network = parse_spec(f"[1,1,0,{HEIGHT} O1c]", codec.classes)
    weights = np.zeros(network.size, np.float32)
    network.matrices[0].of(weights)[:BITS] = gain * (1 - 2 * _bits(range(codec.classes)))
    return Model(network, weights, codec, **fields)


def paint(codes, blank):
    """Draw an image for `painted_model`. Its middle row stays white, which fixes the contrast."""
    frames = [blank] * 20 + [frame for code in codes for frame in (code, code, blank, blank)]
    frames += [blank] * 20
    image = np.full((HEIGHT, len(frames)), 255, np.uint8)
    image[:BITS] = 255 * (1 - _bits(frames))
    image[24:38, 4:16] = 0  # Tesseract reads nothing unless it finds a blob.
    return image


def printed(tesseract, folder, model, images):
    """Export a model and return what stock Tesseract prints for each image."""
    write_traineddata(folder / "painted.traineddata", model)
    paths = [folder / f"{number}.png" for number in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        Image.fromarray(image).save(path)
    return tesseract(folder / "painted.traineddata", paths)[: len(images)]


def through_tesseract(tesseract, folder, model, texts):
    """Return what stock Tesseract prints if the network reads the labels of each text."""
    images = [paint(model.codec.encode(text), model.codec.blank) for text in texts]
    return printed(tesseract, folder, model, images)
