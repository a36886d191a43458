"""Each kind of layer is trained and exported, and stock Tesseract reads as we do."""

import pytest

import lstmcore
from lstmcore.model.store import load_stored
from lstmcore.tessformat.traineddata import write_traineddata
from tests.samples import pairs
from tests.training.toy import Toy, draw, write_lines

SPECS = {
    "two convolutions": "[1,12,0,1 Cr3,3,6 Mp2,1 Ct5,3,8 Mp3,3 Lrys12 Lfx16 O1c]",
    "activations": "[1,12,0,1 S12,3 (Cs1,1,8 Cl1,1,8 Cp1,1,8 Cn1,1,8) Lfx16 O1c]",
    "hidden softmax": "[1,12,0,1 S12,3 (Cm1,3,8 Cm1,1,24) Lfx16 O1c]",
    "bidirectional": "[1,12,0,1 S2,3 Lby4 Lbys8 Lbx12 O1c]",
    "replicas and reversals": "[1,12,0,1 Ry[Ct3,3,6 Mp2,1] Rx[Mp1,3 Lfys16] R2Lfx10 O1c]",
    "2-D, transposed": "[1,12,0,1 S4,3 L2xy6 O1c]",
    "2-D": "[1,12,0,1 S4,3 L2yx6 O1c]",
    "softmax LSTM": "[1,1,0,12 S1,3 LS24]",
    "binary softmax LSTM": "[1,1,0,12 S1,3 LE24]",
    "colour": "[1,12,0,3 Ct3,3,8 Mp3,3 Lfys12 Lfx16 O1c]",
    "own height": "[1,0,0,1 Ct3,3,8 Mp3,3 Lfys12 Lfx16 O1c]",
    "plain softmax": "[1,12,0,1 S12,12 Ct1,1,24 Lbx8 O1s]",
}
# These give one frame, so they name the only letter of a line.
CLASSIFIERS = {
    "fully connected": "[1,18,18,1 Ct3,3,4 Mp3,3 Ft16 O0s]",
    "summary along x": "[1,12,0,1 S3,2 Lfys12 Lbxs12 O1c]",
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("layers")
    letters = write_lines(root / "letters", 60)
    for number, (image, text) in enumerate(zip(*pairs(letters), strict=True)):
        draw(text[0]).resize((16 + number % 3, 12 + number // 18)).save(image)
        image.with_suffix(".gt.txt").write_text(text[0])
    return {"words": write_lines(root / "words", 160), "letters": letters}


@pytest.mark.parametrize("name", [*SPECS, *CLASSIFIERS])
@pytest.mark.slow
def test_tesseract_reads_a_trained_network_as_we_do(name, folders, tesseract, tmp_path):
    folder, epochs = (folders["words"], 20) if name in SPECS else (folders["letters"], 60)
    spec = (SPECS | CLASSIFIERS)[name]
    run = Toy(folder, tmp_path, network__spec=spec, train__epochs=epochs, train__learning_rate=0.01)
    model = load_stored(run.train().best)
    assert run.history["selection"]["cer"] < 50
    images = pairs(folder)[0][:16]
    for each in [model] if model.network.int8_obstacle else [model, model.to_int8()]:
        write_traineddata(tmp_path / "toy.traineddata", each)
        ours = [line.text for line in lstmcore.recognize(tmp_path / "toy.traineddata", images)]
        assert ours == tesseract(tmp_path / "toy.traineddata", images)
        assert all(ours)
