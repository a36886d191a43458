"""Agreement with the installed tesseract and lstmeval."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import lstmcore
from lstmcore.images.decode import read_image
from lstmcore.model.model import Model
from lstmcore.network.vgsl import parse_spec
from lstmcore.tessformat.lstmf import read_lstmf
from lstmcore.tessformat.traineddata import write_traineddata
from lstmcore.text.alphabet import Alphabet
from lstmcore.text.codec import Codec
from lstmcore.text.wordgraph import Dictionaries
from tests.samples import pairs, random_texts, write_lines


def saved(model, folder):
    write_traineddata(folder / "model.traineddata", model)
    return folder / "model.traineddata"


def texts(model, images, **options):
    return [reading.text for reading in lstmcore.recognize(model, images, **options)]


@pytest.fixture(params=[True, False], ids=["dictionaries", "none"])
def assert_read_alike(request, model_file, tesseract, tmp_path):
    def check(language, images):
        path = model_file(language)
        model = lstmcore.load_model(path)
        if not request.param:
            path = saved(replace(model, dictionaries=Dictionaries()), tmp_path)
        assert texts(model, images, dictionaries=request.param) == tesseract(path, images)

    return check


@pytest.mark.parametrize("language", ["frk", "ara"])
def test_worn_lines(language, worn_lines, assert_read_alike):
    assert_read_alike(language, sorted(worn_lines[language].glob("*.png"))[:4])


@pytest.mark.parametrize(
    ("language", "lines"), [("frk", "fraktur"), ("frm", "fraktur"), ("ara", "arabic")]
)
@pytest.mark.slow
def test_real_lines(language, lines, public_data, assert_read_alike):
    assert_read_alike(language, sorted((public_data / lines / "test").glob("*.png"))[::9][:6])


@pytest.mark.parametrize("language", ["kor", "kan"])
def test_characters_of_several_codes(language, public_data, stock_model, tesseract, tmp_path):
    lines = read_lstmf(next((public_data / "lstmf").glob(f"{language}*.lstmf")))[:8]
    images = [tmp_path / f"{number}.png" for number in range(len(lines))]
    for image, line in zip(images, lines, strict=True):
        image.write_bytes(line.image)
    assert texts(stock_model(language), images) == tesseract(stock_model(language), images)


def test_words_without_spaces_between_them(english, tesseract, tmp_path):
    """One Thai symbol makes a language in which equal paths compete after every word."""
    *others, last = english.codec.alphabet.entries
    alphabet = Alphabet((*others, last._replace(script="Thai")))
    codec = replace(english.codec, alphabet=alphabet, preserve_spaces=True)
    path = saved(replace(english, codec=codec), tmp_path)
    nonsense = random_texts(12, alphabet="eintsarlo  -", length=(20, 30))
    images, _ = pairs(write_lines(tmp_path / "lines", nonsense, size=14, degradation=2))
    assert texts(path, images) == tesseract(path, images) != texts(english, images)


def test_word_confidences(worn_lines, stock_model, tesseract):
    images = sorted(worn_lines["frk"].glob("*.png"))[:5]
    [table] = tesseract(stock_model("frk"), images, "-c", "tessedit_create_tsv=1")
    expected = re.findall(r" (\d+\.\d{6}) (\S+)", table)
    words = [word for line in lstmcore.recognize(stock_model("frk"), images) for word in line.words]
    assert [word.text for word in words] == [text for _, text in expected]
    confidences = [float(value) for value, _ in expected]
    assert [word.confidence for word in words] == pytest.approx(confidences, abs=0.01)


@pytest.mark.parametrize(
    "config",
    [
        "",
        "tessedit_do_invert F",
        "tessedit_char_blacklist eo",
        "tessedit_char_whitelist 0123456789",
    ],
)
def test_inversion_and_the_models_config(config, english, images, tesseract, tmp_path):
    negative = tmp_path / "negative.png"
    Image.fromarray(255 - read_image(images[0])).save(negative)
    path = saved(replace(english, config=f"{config}\n"), tmp_path)
    assert texts(path, [images[3], negative]) == tesseract(path, [images[3], negative])


@pytest.mark.parametrize(
    "spec",
    [
        "[1,16,0,3 Mp4,4 Lfys8 O1c]",
        "[1,1,0,20 Mp1,4 Lfx8 O1c]",
        "[1,0,0,1 Mp4,4 Lfys8 O1c]",
        "[1,16,64,1 Mp4,4 Lfys8 O1c]",
        "[1,16,0,1 Mp4,4 Lfys8 O1s]",
    ],
)
def test_kinds_of_input_and_output_on_colour_lines(spec, images, tesseract, tmp_path):
    codec = Codec.from_texts(["abcdefgh"])
    network = parse_spec(spec, codec.classes)
    weights = np.random.default_rng(0).normal(0, 1, network.size).astype(np.float32)
    path = saved(Model(network, weights, codec), tmp_path)
    coloured = [tmp_path / image.name for image in images]
    for number, image in enumerate(images):
        tinted = (read_image(image)[..., None] * [1, 0.9, 0.6]).astype(np.uint8)
        Image.fromarray(tinted).resize((400, 30 + 13 * number)).save(coloured[number])
    found = texts(path, coloured)
    assert all(found)
    assert found == tesseract(path, coloured)


@pytest.mark.slow
def test_bag_rates_equal_lstmevals(worn_lines, stock_model, tmp_path):
    if not shutil.which("lstmeval"):
        pytest.skip("lstmeval is not installed")
    model, files = stock_model("frk"), []
    codec = lstmcore.load_model(model).codec
    for image in sorted(worn_lines["frk"].glob("*.png"))[:10]:
        text = image.with_suffix(".gt.txt").read_text("utf-8").strip()
        if codec.missing([text]):
            continue  # lstmeval would score another line twice in its place.
        (width, height), copy = Image.open(image).size, tmp_path / image.name
        shutil.copy(image, copy)
        box = f"WordStr 0 0 {width} {height} 0 #{text}\n\t 0 0 {width} {height} 0\n"
        copy.with_suffix(".box").write_text(box, "utf-8")
        making = ["tesseract", copy, copy.with_suffix(""), "--psm", "13", "lstm.train"]
        subprocess.run(making, check=True, capture_output=True)
        files.append(copy.with_suffix(".lstmf"))
    (tmp_path / "list").write_text("".join(f"{file}\n" for file in files))
    command = ["lstmeval", "--model", model, "--eval_listfile", tmp_path / "list"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    expected = re.search(r"BCER eval=([\d.]+), BWER eval=([\d.]+)", printed).groups()
    found = lstmcore.evaluate(model, files, bag_rates=True)
    assert found.bcer > 0
    assert (found.bcer, found.bwer) == pytest.approx(tuple(map(float, expected)), abs=1e-3)
