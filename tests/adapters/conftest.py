"""What tesstrain prepares before it calls lstmtraining, made by Tesseract's own tools."""

import os
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from lstmcore.cli.main import main
from lstmcore.images.decode import read_image
from tests.samples import pairs, rendered_lines

TOOLS = ("tesseract", "unicharset_extractor", "combine_lang_model", "combine_tessdata", "lstmeval")
SPEC = "[1,24,0,1 Ct3,3,8 Mp2,2 Lfys16 Lfx24 Lrx24 O1c13]"


def stock(*command):
    """Run one of Tesseract's programs and return what it printed."""
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(
        list(map(str, command)), capture_output=True, env=environment, timeout=120
    )
    assert done.returncode == 0, done.stderr.decode()
    return (done.stdout + done.stderr).decode()


def ours(program, *bare, status=0, **flags):
    """Run one of our programs in this process and return what it printed."""
    arguments = [str(word) for name, value in flags.items() for word in (f"--{name}", value)]
    result = CliRunner().invoke(main, [program, *bare, *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def make_list(path, folder):
    """Make an .lstmf file of each line of a folder, and list them."""
    images, texts = pairs(folder)
    for image, text in zip(images, texts, strict=True):
        height, width = read_image(image).shape[:2]
        boxes = "".join(f"{symbol} 0 0 {width} {height} 0\n" for symbol in f"{text}\t")
        image.with_suffix(".box").write_text(boxes, "utf-8")
        stock("tesseract", image, image.with_suffix(""), "--psm", 13, "lstm.train")
    path.write_text("\n".join(str(image.with_suffix(".lstmf")) for image in images))
    return path


def make_starter(folder, name, text, words=None):
    (folder / "radical-stroke.txt").write_text("19968 1 1\n")
    (folder / "all-gt").write_text(text, "utf-8")
    alphabet = folder / "unicharset"
    stock("unicharset_extractor", "--output_unicharset", alphabet, folder / "all-gt")
    options = ["--script_dir", folder, "--output_dir", folder, "--lang", name]
    if words:
        (folder / "words").write_text("\n".join(words))
        (folder / "puncs").write_text(" \n")
        options += ["--words", folder / "words", "--puncs", folder / "puncs"]
    stock("combine_lang_model", "--input_unicharset", alphabet, *options)
    return folder / name / f"{name}.traineddata"


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """A folder with list.train, list.eval and the starter digits/digits.traineddata."""
    if not all(map(shutil.which, TOOLS)):
        pytest.skip("Tesseract's training tools are not installed")
    folder = tmp_path_factory.mktemp("tesstrain")
    make_list(folder / "list.train", rendered_lines(folder / "train", 32, length=(8, 10)))
    make_list(folder / "list.eval", rendered_lines(folder / "eval", 6, seed=1, degradation=1.0))
    make_starter(folder, "digits", "9876543210")
    return folder


@pytest.fixture(scope="session")
def flags(prepared):
    """The flags that tesstrain gives in every training command."""
    return {
        "debug_interval": 0,
        "traineddata": prepared / "digits/digits.traineddata",
        "train_listfile": prepared / "list.train",
        "eval_listfile": prepared / "list.eval",
        "target_error_rate": 0.01,
    }


@pytest.fixture(scope="session")
def training_log(prepared, flags):
    """Train from scratch into checkpoints/, write trained.traineddata, and return the log."""
    base = prepared / "checkpoints/digits"
    log = ours(
        "lstmtraining",
        **flags,
        learning_rate=0.002,
        net_spec=SPEC,
        model_output=base,
        max_iterations=4000,
    )
    ours(
        "lstmtraining",
        "--stop_training",
        continue_from=f"{base}_checkpoint",
        traineddata=flags["traineddata"],
        model_output=prepared / "trained.traineddata",
    )
    return log
