"""The first model of a run, from scratch and from a start model."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from lstmcore.config.network import DEFAULT_SPEC
from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.model.store import load_stored, read_notes, read_original, save_model
from lstmcore.model.surgery import with_codec
from lstmcore.network.vgsl import parse_spec
from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.traineddata import write_traineddata
from lstmcore.text.codec import Codec
from lstmcore.text.wordgraph import Dictionaries, WordGraph
from lstmcore.training.first_model import first_model
from lstmcore.training.initialise import initialise
from tests.tessformat.samples import blotchy_line, random_model
from tests.text.painting import paint, painted_model, through_tesseract
from tests.text.test_wordgraph import texts_of
from tests.training.test_ligatures import BLESSING, VARIANT, lines_with, sizes_of


@pytest.fixture
def first(tmp_path):
    """Run the step on training texts, one validation text and one test text."""

    def run(
        *texts,
        validation="",
        test="Ω",
        start=None,
        spec=None,
        seed=0,
        image=None,
        sizes=None,
        **finetune,
    ):
        if start is not None and not isinstance(start, str):
            write_traineddata(tmp_path / "given.traineddata", start)
            start = str(tmp_path / "given.traineddata")
        count = len(texts)
        corpus = SimpleNamespace(
            image=lambda line: np.asarray(blotchy_line()) if image is None else image,
            digests=lambda lines: [],
            names=[str(line) for line in range(count + 2)],
            texts=[*texts, validation, test],
            sizes=np.array(sizes or [(400, 20)] * count),
            train=np.arange(count),
            validation=np.array([count]),
        )
        settings = Settings(start_model=start, network={"spec": spec}, finetune=finetune, seed=seed)
        initialise(corpus, settings, tmp_path / "start.h5", "key")
        return load_stored(tmp_path / "start.h5"), read_notes(tmp_path / "start.h5")

    return run


def output_of(model, symbol):
    return model.network.matrices[-1].of(model.weights)[:, model.codec.encode(symbol)]


def test_the_notes_warn_of_a_sign_with_two_spellings(first):
    texts = lines_with([BLESSING, VARIANT], 0)
    _, notes = first(*texts, sizes=sizes_of(texts, [BLESSING, VARIANT], 0))
    assert any(BLESSING in warning and VARIANT in warning for warning in notes.warnings)


def test_from_scratch_the_alphabet_covers_training_and_validation(first, tmp_path):
    model, notes = first("ab a", validation="c")
    assert set(model.codec.alphabet.ids) == set("abc ")
    assert model.network == parse_spec(DEFAULT_SPEC, 5)
    assert (notes.fine_tuning, notes.new_characters, notes.warnings) == (False, {}, [])
    assert read_original(tmp_path / "start.h5") is None
    assert np.array_equal(first("c ba")[0].weights, model.weights)
    assert not np.array_equal(first("c ba", seed=1)[0].weights, model.weights)


@pytest.mark.parametrize("start", ["frk", "frm"])
@pytest.mark.slow
def test_new_characters_leave_a_stock_models_reading_alone(
    first, tesseract, model_file, worn_lines, tmp_path, start
):
    path = model_file(start)
    added = "ͤ⸗ẽñẞ\ue000" + "".join(map(chr, range(0x400, 0x4FF)))
    model, notes = first(added, "⸗", start=start if start == "frk" else str(path))
    assert next(iter(notes.new_characters.items())) == ("⸗", 2)
    original = read_original(tmp_path / "start.h5")
    assert model.quantised is None
    assert bool(original.quantised) == (start == "frk")
    assert model.dictionaries.words is not None
    grown = tmp_path / "grown.traineddata"
    write_traineddata(grown, model.to_int8() if original.quantised else model)
    images = sorted(worn_lines["frk"].glob("*.png"))[:6]
    assert tesseract(grown, images) == tesseract(path, images)


def test_a_new_character_starts_just_below_what_is_read_in_its_place(first):
    start = painted_model(Codec.from_texts(["Wafer u"]))
    image = paint(start.codec.encode("Waffer u"), start.codec.blank)
    model, notes = first("Waſſer uͤ", start=start, image=image)
    assert notes.new_codes == model.codec.encode("ſͤ").tolist()
    output = model.network.matrices[-1].of(model.weights)
    for code, source in zip(
        notes.new_codes, [*model.codec.encode("f"), model.codec.blank], strict=True
    ):
        assert (output[:, source] - output[:, code]).tolist() == [0] * (len(output) - 1) + [4]


@pytest.mark.parametrize("top", ["O1c1", "LS4", "LE4"])
def test_every_kind_of_output_can_grow(tesseract, tmp_path, top):
    start = random_model(f"[1,12,0,1 Mp3,3 Lfys6 {top}]", text="abcdef", seed=2)
    output = start.network.matrices[-1].of(start.weights)
    output[:-1] *= 50  # As sure of itself as a trained model.
    output[:-1, : start.codec.blank + 1] = 0  # It rarely reads the space or the blank.
    blotchy_line().save(image := tmp_path / "line.png")
    texts = []
    for model in (start, with_codec(start, start.codec.extended("0123456789"))):
        write_traineddata(tmp_path / "model.traineddata", model)
        texts.append(tesseract(tmp_path / "model.traineddata", [image])[0])
    assert texts[0] == texts[1] != ""


def test_only_the_datas_characters_are_kept_with_their_weights_and_words(first):
    start = random_model(text="abc 12 21 a1 한글")
    model, _ = first("12 3 글", start=start, only_data_characters=True)
    assert set(model.codec.alphabet.ids) == set("123 글")
    assert model.codec.classes == 8
    assert all(np.array_equal(output_of(model, text), output_of(start, text)) for text in "12 글")
    assert texts_of(model.dictionaries.words, model.codec) == {"12", "21"}


def test_a_stock_model_cut_down_to_digits_works_in_tesseract(
    first, tesseract, stock_model, tmp_path
):
    model, _ = first("0123456789.", start=str(stock_model("eng")), only_data_characters=True)
    assert model.codec.classes == 13
    assert "  . " in texts_of(model.dictionaries.numbers, model.codec)
    painted = painted_model(model.codec, dictionaries=model.dictionaries)
    assert through_tesseract(tesseract, tmp_path, painted, ["40.7 19"]) == ["40.7 19"]


def test_a_starters_alphabet_is_taken_as_it_is(first, tmp_path):
    starter, start = random_model(text="zb ba"), random_model(text="abc")
    write_traineddata(path := tmp_path / "starter.traineddata", starter)
    for given in (None, start):
        model, notes = first("az", "aq", start=given, alphabet_from=path)
        assert model.codec == starter.codec
        assert texts_of(model.dictionaries.words, model.codec) == {"zb", "ba"}
        assert "lacks 'q' (U+0071) (1)" in notes.warnings[0]
    assert np.array_equal(output_of(model, "ab"), output_of(start, "ab"))
    assert notes.new_characters == {"z": 1}


def test_layers_are_cut_appended_and_frozen(first):
    start = random_model()
    model, notes = first("abc", start=start, append_index=3, spec="[Lfx9 O1c1]", freeze=[1, 2, 3])
    assert str(model.network) == "[1,12,0,1 Ct3,3,2 Mp3,3 Lfys3 Lfx9 O1c8]"
    kept = model.network.matrices[2].offset
    assert np.array_equal(model.weights[:kept], start.weights[:kept])
    assert notes.frozen == [matrix.name for matrix in model.network.matrices[:2]]


def test_our_checkpoint_is_a_start_model(first, tmp_path):
    save_model(tmp_path / "best.h5", start := random_model(), "key")
    model, notes = first("abc", start=str(tmp_path / "best.h5"), spec=str(start.network))
    assert notes.fine_tuning
    assert np.array_equal(model.weights, start.weights)


def test_the_config_carries_over_without_what_would_harm(first):
    kept = "tessedit_pageseg_mode 5\ntosp_old_to_method T\ntessedit_char_blacklist x\n"
    dropped = "# remark\ntessedit_load_sublangs eng\nclassify_misfit_junk_penalty 0.125\n"
    dropped += "tessedit_ocr_engine_mode 2\ntessedit_char_blacklist 1\ntessedit_char_whitelist 1\n"
    model, _ = first("a 1", start=replace(random_model(), config=dropped + kept))
    assert model.config == kept


def test_lists_replace_only_their_own_dictionary(first, tmp_path):
    (tmp_path / "numbers").write_text("1.1\n")
    model, _ = first("abc", start=random_model(), number_list=tmp_path / "numbers")
    assert texts_of(model.dictionaries.numbers, model.codec) == {" . "}
    assert texts_of(model.dictionaries.words, model.codec) == {"abc", "12."}


def test_wrong_directions_of_a_start_model_are_mended():
    codec = Codec.from_texts(["אב"])
    entries = tuple(entry._replace(direction=0) for entry in codec.alphabet.entries)
    broken = replace(codec, alphabet=type(codec.alphabet)(entries))
    assert not broken.bidirectional
    assert broken.extended([]).visual_ids("אב") == codec.visual_ids("אב")


def test_what_tesseract_cannot_print_is_said_before_training(first):
    _, notes = first("a\ue003", "אב גד", "אב ab", spec="[1,1,0,8 O1c1]")
    assert "U+E003 as 'ct'" in notes.warnings[0]
    assert "1 of 4 lines" in notes.warnings[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"spec": "[1,12,0,1 Lfys2 O1c1]"}, "differs from the start model"),
        ({"spec": "[Lfx4 O1c1]"}, "set finetune.append_index"),
        ({"append_index": 2}, "needs the layers to append"),
        ({"append_index": 5, "spec": "[O1c1]"}, "before the start model's output"),
        ({"freeze": [6]}, "no layer 6. The layers are 0: 1,12,0,1; 1: Ct3,3,2"),
        ({"freeze": [1, 3, 4, 5]}, "no layer would be left"),
        ({"freeze": [5]}, "could not learn the new characters"),
        ({"start": None, "freeze": [1]}, "--start-model"),
        ({"start": None, "spec": "[1,8,32,1 Ft4 O0c1]"}, "fewer pixels high"),
    ],
)
def test_settings_that_cannot_work_are_refused(first, options, cause):
    with pytest.raises(LstmcoreError, match=cause):
        first("abz", **{"start": random_model()} | options)


@pytest.mark.parametrize("vertical", [False, True])
def test_the_exported_file_tells_whether_it_reads_columns(tmp_path, vertical):
    model = first_model(["ab"], Settings(data={"vertical": vertical}), None)
    write_traineddata(tmp_path / "model", model)
    assert load_model(tmp_path / "model").vertical == vertical


@pytest.mark.parametrize(
    ("text", "words"),
    [("l’an l’a l'a", {"l'an", "l’an"}), ("l'an l’a l'a", {"l'an"}), ("an", {"l'an"})],
)
def test_the_dictionary_accepts_the_look_alike_that_the_texts_prefer(text, words):
    codec = Codec.from_texts(["l'an "])
    graph = WordGraph.from_words([codec.visual_ids("l'an")], len(codec.alphabet))
    start = painted_model(codec, dictionaries=Dictionaries(words=graph))
    model = first_model([text], Settings(), start)
    assert texts_of(model.dictionaries.words, model.codec) == words
