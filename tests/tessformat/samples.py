"""Small models and files for the tests of the formats."""

import io
import random
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from lstmcore.model.model import Model
from lstmcore.network.vgsl import parse_spec
from lstmcore.tessformat.binary import pack, pack_string
from lstmcore.text.codec import Codec
from lstmcore.text.wordgraph import Dictionaries, WordGraph

SMALL = "[1,12,0,1 Ct3,3,2 Mp3,3 Lfys3 Lbx2 O1c1]"


def random_model(spec=SMALL, text="abc 12.", seed=0):
    codec = Codec.from_texts([text])
    network = parse_spec(spec, codec.classes)
    weights = np.random.default_rng(seed).standard_normal(network.size).astype(np.float32)
    words = WordGraph.from_words(list(map(codec.visual_ids, text.split())), len(codec.alphabet))
    return Model(network, weights, codec, Dictionaries(words), None, "a 1\n", 7, 5, "test")


def random_spec(seed):
    """Nest every kind of layer that keeps the image's size, then reduce and classify."""
    rng = random.Random(seed)

    def layer(depth):
        size, kind = rng.randint(1, 3), rng.randrange(7 if depth < 3 else 3)
        if kind == 0:
            return f"C{rng.choice('strlmpn')}{rng.randint(1, 3)},{rng.randint(1, 5)},{size}"
        if kind == 1:
            return f"L{rng.choice('frb')}{rng.choice('xy')}{size}"
        if kind == 2:
            return f"L2{rng.choice(['xy', 'yx'])}{size}"
        if kind in (3, 4):
            return f"R{rng.choice('xy2')}{layer(depth + 1)}"
        inner = " ".join(layer(depth + 1) for _ in range(rng.randint(1, 3)))
        return f"[{inner}]" if kind == 5 else f"({inner})"

    tiling = rng.choice(["Mp2,3", "S3,2", "RxMp2,2"])
    top = rng.choice(["Lfys3 LS2", "Lrys2 LE3", "Lbys2 O1s1", "O1c1", "Lfys2 Lfxs2 Fr3 O0c1"])
    return f"[1,6,0,{rng.choice('13')} {layer(0)} {tiling} {layer(0)} {top}]"


def blotchy_line(seed=0, width=240):
    blocks = np.random.default_rng(seed).random((6, width // 4)) < 0.35
    ink = np.pad(np.kron(blocks, np.ones((4, 4), bool)), 6)
    return Image.fromarray(np.where(ink, 0, 255).astype(np.uint8))


def lstmf_bytes(image, text):
    png = io.BytesIO()
    image.save(png, "PNG")
    return b"".join(
        [
            pack("IB", 1, 1) + pack_string("page.png") + pack("i", 2),
            pack("I", png.tell()) + png.getvalue() + pack_string("") + pack_string(text),
            pack("I4hI", 1, 0, 0, *image.size, 1) + pack_string(text) + pack("b", 0),
        ]
    )


def run_tool(folder, *command):
    if not shutil.which(command[0]):
        pytest.skip("Tesseract's training tools are not installed")
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=30)
    assert done.returncode == 0, done.stderr


def run_lstmtraining(folder, starter, *options):
    """Train on one line with Tesseract's own trainer, and return its checkpoint."""
    (folder / "line.lstmf").write_bytes(lstmf_bytes(blotchy_line(), "a"))
    (folder / "list").write_text("line.lstmf\n")
    files = ["--traineddata", starter, "--train_listfile", "list", "--model_output", "./run"]
    run_tool(folder, "lstmtraining", *files, "--max_iterations", "1", *options)
    return folder / "run_checkpoint"
