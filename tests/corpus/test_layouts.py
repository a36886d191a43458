import subprocess

import numpy as np
import pytest
from PIL import Image

from lstmcore.corpus.formats.markup import Word, join_words
from lstmcore.corpus.shapes import ink_of
from tests.corpus.helpers import read, texts
from tests.corpus.writers import alto_xml, hocr, page_of, page_xml, put
from tests.samples import line_image

BOX = "20,20 220,20 220,50 20,50"
PAGE = np.full((200, 300), 255, np.uint8)
PAGE[20:50, 20:220] = line_image("The first line of this page", degradation=0)[:30, :200]
PAGE[52:82, 20:220] = line_image("A second one comes after", degradation=0)[:30, :200]
FIRST = PAGE[16:54, 16:224]


def page_line(id, points, text):
    equiv = f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv>"
    return f'<TextLine id="{id}"><Coords points="{points}"/>{equiv}</TextLine>'


def write_page(path, lines, image="scan.png", size=(300, 200), version="2019-07-15"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f'<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/{version}">'
        f'<Page imageFilename="{image}" imageWidth="{size[0]}" imageHeight="{size[1]}">'
        f"<TextRegion>{lines}</TextRegion></Page></PcGts>"
    )
    return path


@pytest.fixture
def folder(tmp_path):
    Image.fromarray(PAGE).save(tmp_path / "scan.png")
    return tmp_path


@pytest.mark.parametrize(
    ("xml", "image"),
    [
        ("p.xml", "scan.png"),
        ("page/p.xml", "scan.png"),
        ("p.xml", "C:\\scans\\scan.png"),
        ("scan.xml", "lost.tif"),
        ("page/scan.page.xml", ""),
    ],
)
def test_the_image_is_found(folder, xml, image):
    write_page(folder / xml, page_line("l1", BOX, "a &amp; b"), image, version="2013-07-15")
    for source in (folder, folder / xml):
        (line,), faults = read(source, cut="box")
        assert (line.text, line.name, faults) == ("a & b", f"{folder / xml}#l1", [])
        assert np.array_equal(line.image(), FIRST)


def test_a_polygon_hides_the_neighbour_and_a_box_does_not(folder):
    xml = write_page(folder / "p.xml", page_line("l", "20,20 240,20 240,80 235,50 20,50", "x"))
    masked, boxed = (read(xml, cut=cut)[0][0].image() for cut in ("polygon", "box"))
    assert np.array_equal(masked[:34], boxed[:34])
    assert masked[42:].min() == 255 and boxed[42:].min() == 0


def test_outlines_follow_an_image_of_another_resolution(folder):
    line = page_line("l", "40,40 440,40 440,100 40,100", "x")
    xml = write_page(folder / "p.xml", line, size=(600, 400))
    assert np.array_equal(read(xml, cut="box")[0][0].image(), FIRST)
    write_page(xml, line, size=(600, 900))
    assert "600 x 900" in read(xml)[1][0].cause


@pytest.mark.parametrize("drawn_upright", [True, False])
def test_outlines_fit_a_photograph_with_or_without_its_turn(tmp_path, drawn_upright):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PAGE) if drawn_upright else PAGE).save(
        tmp_path / "scan.png", exif=exif
    )
    xml = write_page(tmp_path / "p.xml", page_line("l", BOX, "x"))
    assert np.array_equal(read(xml, cut="box")[0][0].image(), FIRST)


def test_bad_outlines_are_clipped_or_skipped_by_id(folder):
    outlines = {
        "good": BOX,
        "over": "-30,20 220,20 220,50 -30,50",
        "outside": "400,20 500,20 500,50 400,50",
        "flat": "20,20 120,40 220,60",
        "none": "",
        "words": "a,b c,d e,f",
        "huge": "0,0 1e30,0 nan,5",
    }
    lines = "".join(page_line(id, points, id) for id, points in outlines.items())
    usable, faults = read(write_page(folder / "p.xml", lines + page_line("bare", BOX, "")))
    assert [line.text for line in usable] == ["good", "over"]
    assert {fault.where.partition("#")[2]: fault.kind for fault in faults} == {
        "over": "clipped",
        "": "not transcribed",
    } | dict.fromkeys(["outside", "flat", "none", "words", "huge"], "bad outline")


def test_a_page_without_its_image_is_one_message_that_counts_its_lines(tmp_path):
    _, faults = read(write_page(tmp_path / "p.xml", page_line("l", BOX, "x") * 3))
    assert [(fault.kind, fault.lines) for fault in faults] == [("missing partner", 3)]


def test_page_takes_the_lowest_index_or_else_the_words(folder):
    def equiv(text, index=1):
        return f'<TextEquiv index="{index}"><Unicode>{text}</Unicode></TextEquiv>'

    start = f'<TextLine><Coords points="{BOX}"/>'
    words = f"<Word>{equiv('two')}</Word><Word>{equiv('words')}</Word>"
    lines = f"{start}{words}{equiv('guess', 10)}{equiv('truth', 2)}</TextLine>"
    assert texts(write_page(folder / "p.xml", f"{lines}{start}{words}</TextLine>")) == [
        "truth",
        "two words",
    ]


@pytest.mark.parametrize(("version", "unit", "k"), [(2, "mm10", 3), (3, "pixel", 1), (4, "", 1)])
def test_alto_words_hyphens_and_units(folder, version, unit, k):
    (folder / "a.xml").write_text(
        f'<a:alto xmlns:a="http://www.loc.gov/standards/alto/ns-v{version}#"><a:Description>'
        f"<a:MeasurementUnit>{unit}</a:MeasurementUnit><a:sourceImageInformation>"
        "<a:fileName>scan.png</a:fileName></a:sourceImageInformation></a:Description>"
        f'<a:Layout><a:Page WIDTH="{300 * k}" HEIGHT="{200 * k}">'
        f'<a:TextLine HPOS="{20 * k}" VPOS="{20 * k}" WIDTH="{200 * k}" HEIGHT="{30 * k}">'
        '<a:String CONTENT="The"/><a:SP/><a:String CONTENT="fir" SUBS_CONTENT="first"/>'
        '<a:HYP CONTENT="-"/></a:TextLine></a:Page></a:Layout></a:alto>'
    )
    (line,), _ = read(folder)
    assert line.text == "The fir-" and np.array_equal(line.image(), FIRST)


@pytest.mark.parametrize(("name", "count"), [("page", 206), ("alto", 100)])
@pytest.mark.slow
def test_real_pages_give_every_line(public_data, name, count):
    assert len(texts(public_data / name)) == count


LINES = [
    (text, line_image(text, degradation=0))
    for text in ("Typography, aged 12", "was shown here", "by many people")
]


@pytest.mark.parametrize(
    ("markup", "attribute"),
    [(page_xml, 'orientation="{}"'), (alto_xml, 'ROTATION="{}"'), (hocr, "textangle {}")],
)
@pytest.mark.parametrize("angle", [90, 180, -90, 270])
def test_quarter_turns_are_undone(tmp_path, markup, attribute, angle):
    page, boxes = page_of(LINES)
    for _ in range(angle // 90 % 4):
        boxes = [(text, b, page.shape[1] - c, d, page.shape[1] - a) for text, a, b, c, d in boxes]
        page = np.rot90(page)
    put(tmp_path / "p.png", page)
    put(tmp_path / "p.xml", markup("p.png", page, boxes, attribute.format(angle)))
    for line, (_, pixels) in zip(read(tmp_path)[0], LINES, strict=True):
        assert np.array_equal(line.image(), pixels)


@pytest.mark.parametrize(("skew", "stated"), [(4, 4), (-3, -3), (0, 3), (0, 90), (3, -3)])
def test_skew_is_undone_only_if_the_ink_shows_it(tmp_path, skew, stated):
    upright = line_image("Typography of the ages, as shown by many", degradation=0)
    page = np.asarray(Image.fromarray(upright).rotate(skew, Image.BICUBIC, True, fillcolor=255))
    put(tmp_path / "p.png", page)
    ys, xs = np.nonzero(page < 128)
    box = "x", xs.min(), ys.min(), xs.max() + 1, ys.max() + 1
    plain, turned = (
        read(put(tmp_path / "p.xml", alto_xml("p.png", page, [box], f'ROTATION="{angle}"')))[0][
            0
        ].image()
        for angle in (0, stated)
    )
    if skew != stated:
        assert np.array_equal(plain, turned)
        return
    rows = [np.count_nonzero((one < 128).any(axis=1)) for one in (upright, turned)]
    assert abs(rows[0] - rows[1]) <= 2 and len(turned) <= rows[1] + 12
    assert np.count_nonzero(turned < 128) == pytest.approx(len(xs), rel=0.1)


@pytest.mark.parametrize(
    ("size", "fits"),
    [
        *[(size, True) for size in ((301, 199), (100, 67), (1181, 787), (2540, 1693))],
        *[(size, False) for size in ((300, 196), (306, 200), (296, 196), (200, 300))],
    ],
)
def test_a_padded_or_cropped_image_is_not_a_scaled_one(folder, size, fits):
    k = size[0] / 300
    xml = write_page(
        folder / "p.xml", page_line("l", f"{20 * k},{20 * k} {220 * k},{50 * k}", "x"), size=size
    )
    assert [fault.kind for fault in read(xml)[1]] == ([] if fits else ["wrong page size"])


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('<String CONTENT="bro⸗"/><HYP CONTENT="-"/>', "bro⸗"),
        ('<String CONTENT="bro"/><SP/><HYP CONTENT="&#173;"/>', "bro-"),
        ('<String CONTENT="bro&#173;"/>', "bro-"),
        ('<String CONTENT="bro" SUBS_TYPE="HypPart1"/>', "bro-"),
        ('<String CONTENT="("/><String CONTENT="a"/><String CONTENT=")."/>', "(a)."),
    ],
)
def test_hyphens_and_punctuation_are_as_printed(folder, content, text):
    line = f'<TextLine HPOS="20" VPOS="20" WIDTH="200" HEIGHT="30">{content}</TextLine>'
    xml = put(folder / "scan.xml", f"<alto><Layout><Page>{line}</Page></Layout></alto>")
    assert texts(xml) == [text]


def test_outlines_decide_on_the_spaces_around_punctuation():
    places = {"mot": 0, ";": 42, "„": 64, "so": 75, "“": 96, "–": 118, "end": 140, ".": 171}
    words = [Word(text, [(x, 0), (x + 10 * len(text), 20)]) for text, x in places.items()]
    assert join_words(words) == "mot ; „so“ – end."


@pytest.mark.parametrize("option", ["hocr_char_boxes=0", "hocr_char_boxes=1", "lstm_choice_mode=2"])
@pytest.mark.slow
def test_tesseracts_own_hocr_of_two_pages(tmp_path, stock_model, option):
    stock_model("eng")
    first, second = (Image.fromarray(page_of(lines)[0]) for lines in (LINES, LINES[:0:-1]))
    first.save(tmp_path / "p.tif", save_all=True, append_images=[second])
    command = ["tesseract", "p.tif", "p", "--psm", "6", "-c", option, "hocr", "txt"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    lines, faults = read(tmp_path)
    assert [line.text for line in lines] == [text for text, _ in LINES + LINES[:0:-1]]
    assert {fault.kind for fault in faults} == {"perhaps uncorrected"}
    assert ink_of(lines[3].image()).correlation(ink_of(LINES[2][1])) > 0.95


def test_a_page_of_nothing_but_ocr_is_not_truth_beside_corrected_ones(tmp_path):
    page, boxes = page_of(LINES)
    for name, index in (("a", 0), ("b", 1)):
        put(tmp_path / f"{name}.png", page)
        put(tmp_path / f"{name}.xml", page_xml("", page, boxes, equiv=f'index="{index}"'))
    lines, (fault,) = read(tmp_path)
    assert len(lines) == 3 and (fault.where, fault.lines) == (str(tmp_path / "b.xml"), 3)
