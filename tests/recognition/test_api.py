import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import lstmcore
from lstmcore.engine import line_outputs
from lstmcore.images.decode import read_image
from lstmcore.text.wordgraph import Dictionaries
from tests.recognition.conftest import TEXTS
from tests.samples import line_image


def texts(model, images, **options):
    return [reading.text for reading in lstmcore.recognize(model, images, **options)]


def test_every_kind_of_picture_reads_alike(english, images):
    path, pixels = images[0], read_image(images[0])
    transparent = np.dstack([np.zeros((*pixels.shape, 3), np.uint8), 255 - pixels])
    arrays = [pixels, pixels[..., None], np.dstack([pixels] * 3), np.asfortranarray(pixels)]
    pictures = [path, str(path), Image.open(path), Image.open(path).convert("RGB"), transparent]
    readings = lstmcore.recognize(english, pictures + arrays)
    assert set(readings) == set(lstmcore.recognize(english, path))
    assert readings[0].text == TEXTS[0]
    assert [word.text for word in readings[0].words] == TEXTS[0].split()


@pytest.mark.parametrize(
    "picture", [None, b"png", np.zeros((0, 5), np.uint8), np.zeros(5), np.zeros((9, 9, 7))]
)
def test_what_is_no_picture_is_named_by_its_place(english, images, picture):
    with pytest.raises(lstmcore.LstmcoreError, match=r"image 2: cannot be read .* uint8"):
        lstmcore.recognize(english, [images[0], picture])


def test_order_and_results_do_not_depend_on_cores_or_windows(english, images, monkeypatch):
    alone = [lstmcore.recognize(english, image, cores=1)[0] for image in images]
    monkeypatch.setattr(line_outputs, "_WINDOW_PER_CORE", 3)
    assert lstmcore.recognize(english, images * 5, cores=3) == alone * 5


def test_a_stream_takes_only_one_window_of_images_ahead(english, images, monkeypatch):
    monkeypatch.setattr(line_outputs, "_WINDOW_PER_CORE", 4)
    waiting = iter(images * 100)
    with lstmcore.Reader(english, cores=1) as reader:
        assert next(reader.stream(waiting)).text == TEXTS[0]
    assert len(list(waiting)) == 396


def test_blank_and_tiny_images_are_empty_lines(english):
    sliver = np.arange(200, dtype=np.uint8).reshape(100, 2)
    assert texts(english, [np.full((40, 300), 255, np.uint8), sliver]) == ["", ""]


def test_an_overlong_image_is_refused(english):
    with pytest.raises(lstmcore.LstmcoreError, match=r"image 1: .*30000 x 2 .*shorter lines"):
        lstmcore.recognize(english, np.zeros((2, 30000), np.uint8))


def test_light_text_needs_the_inversion(english, images):
    negative = 255 - read_image(images[2])
    assert texts(english, negative) == [TEXTS[2]] != texts(english, negative, invert=False)


def test_vertical_models_turn_tall_images_to_the_left(english, images):
    line = read_image(images[0])
    both, vertical = [np.rot90(line, -1), line], replace(english, version="4.00:jpn_vert")
    assert texts(vertical, both) == texts(english, both, vertical=True) == [TEXTS[0]] * 2
    assert texts(vertical, both, vertical=False)[0] != TEXTS[0]


def test_evaluation_turns_a_vertical_line_only_once(english, tmp_path):
    upright = line_image("4", size=32, degradation=0)
    assert upright.shape[0] > upright.shape[1]
    Image.fromarray(np.rot90(upright, -1)).save(tmp_path / "a.png")
    (tmp_path / "a.gt.txt").write_text("4")
    assert lstmcore.evaluate(english, tmp_path, vertical=True).results[0].text == "4"


def test_the_version_chooses_the_border_noise(english, images):
    old, same, new = (
        lstmcore.recognize(english, images, tesseract_version=version)
        for version in ("5.3.0", "5.5.0", "5.5.1")
    )
    assert old == same != new
    with pytest.raises(lstmcore.LstmcoreError, match=r"like 5\.3\.0"):
        lstmcore.Reader(english, tesseract_version="new")


def test_evaluation_lists_each_line(english, folder):
    found = lstmcore.evaluate(english, folder)
    assert (found.cer, found.wer, found.lines, found.bcer, found.grid) == (0, 0, 4, None, None)
    assert [(line.truth, line.text) for line in found.results] == list(
        zip(TEXTS, TEXTS, strict=True)
    )


def test_the_grid_agrees_with_plain_evaluations(worn_lines, stock_model):
    files = sorted(worn_lines["frk"].glob("*.gt.txt"))[:10]
    model = lstmcore.load_model(stock_model("frk"))
    found = lstmcore.evaluate(model, files, grid=lstmcore.Grid(ratios=[1, 8], offsets=[0]))
    without = lstmcore.evaluate(model, files, dictionaries=False)
    grid = found.grid
    assert (grid.stock.errors.cer, grid.without.cer) == (found.cer, without.cer)
    assert grid.helps == ((found.cer, found.wer) < (without.cer, without.wer))
    rates = [point.errors.cer for point in grid.points]
    assert len(rates) == 6
    assert grid.best.errors.cer == min(rates) < max(rates)


def test_the_grid_needs_dictionaries(english, folder):
    with pytest.raises(lstmcore.LstmcoreError, match="no dictionaries"):
        lstmcore.evaluate(
            replace(english, dictionaries=Dictionaries()), folder, grid=lstmcore.Grid()
        )


def test_recognition_imports_nothing_that_only_training_needs(stock_model, images):
    script = (
        "import sys, lstmcore; assert 'numpy' not in sys.modules;"
        "import lstmcore.adapters.scoring;"
        "lstmcore.recognize(*sys.argv[1:]);"
        "print(*{'pydantic', 'h5py', 'matplotlib', 'lxml', 'scipy.linalg'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, stock_model("eng"), images[0]]
    assert subprocess.run(command, check=True, capture_output=True).stdout.split() == []
