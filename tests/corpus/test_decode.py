import io
import random

import numpy as np
import pytest
from PIL import Image

from lstmcore.errors import LstmcoreError
from lstmcore.images.decode import decode_image, read_image
from tests.samples import line_image

GREY = line_image("Quartz 42", degradation=0)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def ink_as_alpha(mode):
    image = Image.new(mode, GREY.shape[::-1])
    image.putalpha(Image.fromarray(255 - GREY))
    return image


def turned(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(Image.fromarray(np.rot90(GREY)), format, exif=exif)


FORMS = {
    "16-bit": lambda: saved(Image.fromarray(GREY.astype(np.uint16) * 257)),
    "12 bits in 16": lambda: saved(Image.fromarray(GREY.astype(np.uint16) * 16), "TIFF"),
    "float": lambda: saved(Image.fromarray(GREY / np.float32(255)), "TIFF"),
    "palette": lambda: saved(Image.fromarray(GREY).convert("P")),
    "RGB": lambda: saved(Image.fromarray(GREY).convert("RGB"), "BMP"),
    "RGBA": lambda: saved(ink_as_alpha("RGBA")),
    "grey with alpha": lambda: saved(ink_as_alpha("LA")),
    "CMYK": lambda: saved(Image.fromarray(GREY).convert("CMYK"), "TIFF"),
    "EXIF in PNG": lambda: turned("PNG"),
    "EXIF in TIFF": lambda: turned("TIFF"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_grey_pixels(form):
    pixels = decode_image(FORMS[form](), "x")
    assert pixels.dtype == np.uint8 and pixels.shape == GREY.shape
    assert np.abs(pixels.astype(int) - GREY).max() <= 1


def test_a_photograph_is_turned_upright():
    assert np.abs(decode_image(turned("JPEG"), "x").astype(int) - GREY).mean() < 6


def test_one_bit_becomes_black_and_white():
    data = saved(Image.fromarray(GREY > 128), "TIFF", compression="group4")
    assert np.array_equal(decode_image(data, "x"), (GREY > 128) * 255)


def test_colour_stays_colour():
    colour = np.dstack([GREY, GREY // 2, GREY])
    assert np.array_equal(decode_image(saved(Image.fromarray(colour)), "x"), colour)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG", "BMP", "GIF", "PPM"])
def test_damage_gives_pixels_or_our_error(format):
    whole, rng = saved(Image.fromarray(GREY), format), random.Random(1)
    with pytest.raises(LstmcoreError, match=r"^x\.img: "):
        decode_image(whole[: len(whole) // 2], "x.img")
    for _ in range(60):
        data = bytearray(whole)
        data[rng.randrange(150)] = rng.randrange(256)
        try:
            assert decode_image(bytes(data), "x.img").dtype == np.uint8
        except LstmcoreError as error:
            assert str(error).startswith("x.img: ")


@pytest.mark.parametrize("levels", [[255, 0], [200, 10, 90], list(range(255, -1, -1))])
def test_a_grey_palette_gives_its_levels(levels):
    indexes = np.random.default_rng(0).integers(len(levels), size=(9, 31), dtype=np.uint8)
    image = Image.fromarray(indexes)
    image.putpalette(np.repeat(levels, 3).tolist())
    assert np.array_equal(decode_image(saved(image), "x"), np.array(levels)[indexes])


def test_a_folder_in_place_of_an_image_is_named_as_such(tmp_path):
    with pytest.raises(LstmcoreError, match=r"this is a folder.*\*\.png"):
        read_image(tmp_path)
