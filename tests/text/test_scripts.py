"""Text of every kind of script makes the trip through stock Tesseract."""

import random
import re
from dataclasses import replace

import pytest

from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.traineddata import write_traineddata
from lstmcore.tessformat.traps import misprints
from lstmcore.text.codec import Codec
from lstmcore.text.normalise import clean
from tests.text.painting import paint, painted_model, printed, through_tesseract

LINES = {
    "arabic": [
        "بِسْمِ اللَّهِ الرَّحْمَٰنِ الرَّحِيمِ.",
        "قال (في سنة 1234) إن النسبة 12.5% [تقريبا]",
        "صفحة ١٢٣ و٤٥ من «الكتاب» ١٢ ٣٤ جـزء",
        "(١٢) ثم 3-4 كتب",
        "ولد سنة ١٩٤٨م ومات ص٣٤ - ٧٨ أو ٣٤-٧٨ بنسبة ١٢٫٥٪",
        "نظام Linux Mint 21 الحديث جدا",
    ],
    "hebrew": [
        "בְּרֵאשִׁית בָּרָא אֱלֹהִים (פרק 1)",
        "בשנת ה-1948, ב־14 במאי!",
        "He said שלום עולם and left.",
        "DNA 2 הוא חומר תורשתי .",
    ],
    "korean": ["한국어 문장을 읽습니다. 똠방각하 2024년", "쀍 뷁, 햏(test)"],
    "kannada": ["ಕನ್ನಡ ಲಿಪಿ ಸ್ತ್ರೀ ಬಸ್ ಮತ್ತು", "ಸಾಫ್ಟ್\u200cವೇರ್ ರ\u200d್ಯಾಂಕ್ ಱ್ಱ ೞ"],
    "han": ["汉字没有空格，but 这里 有。", "𠮷野家のカレー 龘"],
    "thai": ["ภาษาไทยไม่เว้นวรรค ระหว่างคำ"],
    "historic": ["Waſſer uͤber 3 m² Zwi⸗ ﬁn \ue000\uf502 ꝛc. \U000f0001", "# | NULL Joined"],
    "han in hebrew": ["המילה 汉字 היא סינית", "中文 字 abc"],
}


@pytest.mark.parametrize("script", LINES)
def test_a_new_alphabet_prints_its_texts(tesseract, tmp_path, script):
    texts = list(map(clean, LINES[script]))
    codec = Codec.from_texts(texts)
    assert [codec.text(codec.visual_ids(text)) for text in texts] == texts
    assert through_tesseract(tesseract, tmp_path, painted_model(codec), texts) == texts


@pytest.mark.parametrize(
    ("language", "script"),
    [("ara", "arabic"), ("kor", "korean"), ("kor", "hebrew"), ("kan", "kannada"), ("eng", "han")],
)
@pytest.mark.parametrize("dictionaries", [False, True])
def test_a_grown_stock_alphabet_prints_its_texts(
    tesseract, stock_model, tmp_path, language, script, dictionaries
):
    texts = list(map(clean, LINES[script]))
    stock = load_model(stock_model(language))
    assert stock.codec.missing(texts)
    model = painted_model(stock.codec.covering(texts), config=stock.config)
    if dictionaries:
        model = replace(model, dictionaries=stock.dictionaries)
    assert through_tesseract(tesseract, tmp_path, model.to_int8(), texts) == texts


@pytest.mark.parametrize("script", ["korean", "thai", "han"])
@pytest.mark.parametrize("start", [None, "kor"])
def test_words_stay_whole_in_hocr_and_in_a_second_language(
    tesseract, stock_model, tmp_path, script, start
):
    text = clean(LINES[script][0])
    model = painted_model(Codec.from_texts([text]))
    if start:
        stock = load_model(stock_model(start))
        model = painted_model(stock.codec.covering([text]), dictionaries=stock.dictionaries)
    assert through_tesseract(tesseract, tmp_path, model, [text]) == [text]
    arguments = tmp_path / "painted.traineddata", [tmp_path / "0.png"]
    (hocr,) = tesseract(*arguments, "-c", "tessedit_create_hocr=1", "-c", "tessedit_create_txt=0")
    assert re.findall("class='ocrx_word'[^>]*>([^<]*)", hocr) == text.split()
    write_traineddata(
        tmp_path / "first.traineddata", painted_model(Codec.from_texts(["abc"]), 0.01)
    )
    assert tesseract(*arguments, "-l", "first+painted") == [text]


def test_real_arabic_lines_survive(tesseract, public_data, tmp_path):
    files = sorted((public_data / "arabic/train").glob("*.gt.txt"))[:150]
    texts = [clean(file.read_text()) for file in files]
    model = painted_model(Codec.from_texts(texts))
    assert through_tesseract(tesseract, tmp_path, model, texts) == texts


@pytest.mark.parametrize("preserve_spaces", [False, True])
@pytest.mark.parametrize("pool", ["אבبتَab12٣٤+%,.()\u200d    ", "אب1٣a.(    ", "漢字한글กab1.   "])
def test_text_is_what_tesseract_prints_for_any_ids(tesseract, tmp_path, pool, preserve_spaces):
    codec = Codec.from_texts([pool])
    codec = replace(codec.with_word_breaks() or codec, preserve_spaces=preserve_spaces)
    rng = random.Random(1)
    lines = [codec.alphabet.split("".join(rng.choices(pool, k=1 + n % 18))) for n in range(200)]
    images = [
        paint([code for id_ in ids for code in codec.recoder.codes[id_]], codec.blank)
        for ids in lines
    ]
    expected = printed(tesseract, tmp_path, painted_model(codec), images)
    assert [codec.text(ids) for ids in lines] == expected


def test_private_ligatures_are_predicted_and_reported(tesseract, tmp_path, caplog):
    text = " ".join(map(chr, range(0xE000, 0xE010)))
    codec = Codec.from_texts([text])
    (output,) = through_tesseract(tesseract, tmp_path, painted_model(codec), [text])
    assert output == codec.text(codec.visual_ids(text))
    changed = [ours for ours, its in zip(text.split(), output.split(), strict=True) if ours != its]
    assert len(changed) == len(misprints(codec)) == 5
    assert all(f"U+{ord(character):04X}" in caplog.text for character in changed)


def test_thousands_of_characters(tesseract, tmp_path):
    han = "".join(map(chr, range(0x4E00, 0x4E00 + 5000)))
    hangul = "".join(map(chr, range(0xAC00, 0xD7A4)))
    codec = Codec.from_texts([han, hangul])
    assert codec.classes == 5000 + 19 + 21 + 28 + 2
    text = f"{han[::500]} {hangul[::1000]}"
    assert through_tesseract(tesseract, tmp_path, painted_model(codec), [text]) == [text]
