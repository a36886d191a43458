"""A model reads lines that look unlike its own, from both files, at the rate that the run gave."""

import numpy as np
import pytest

from lstmcore.images.decode import encode_png, read_image
from lstmcore.metrics import ErrorCounts
from tests.samples import rendered_lines

SPEC = "[1,24,0,1 Ct3,3,12 Mp2,2 Lfys24 Lfx32 Lrx32 O1c1]"
FILES = {"float": "model.traineddata", "int8": "model_fast.traineddata"}
LOOKS = [(tone, ink) for tone in ("binary", "grey") for ink in ("dark", "light")]


def lines(folder, count, seed, tone, ink):
    rendered_lines(folder, count, seed, length=(6, 9), size=28, degradation=0.6)
    for path in folder.glob("*.png"):
        pixels = read_image(path)
        if tone == "binary":
            pixels = np.where(pixels < 140, 0, 255).astype(np.uint8)
        path.write_bytes(encode_png(pixels if ink == "dark" else 255 - pixels))
    return folder


@pytest.mark.parametrize("given", [("binary", "dark"), ("grey", "light")], ids=" ".join)
@pytest.mark.slow
def test_every_look_is_read_as_reported(train, stock_errors, tmp_path, given):
    tests = tmp_path / "test"
    folders = [lines(tests / "-".join(look), 30, seed, *look) for seed, look in enumerate(LOOKS, 1)]
    training = lines(tmp_path / "train", 200, 0, *given)
    results, metrics = train(training, "--test-data", tests, "--set", f"network.spec={SPEC}")
    for kind, name in FILES.items():
        errors = [stock_errors(results / name, folder) for folder in folders]
        assert max(each.cer for each in errors) < 3, (kind, [each.cer for each in errors])
        reported = metrics["test"]["models"][kind]["cer"]
        assert sum(errors, ErrorCounts()).cer == pytest.approx(reported)
