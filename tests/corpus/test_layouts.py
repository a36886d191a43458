import numpy as np
import pytest
from PIL import Image

from tests.corpus.helpers import read, texts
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
        "bare": "not transcribed",
    } | dict.fromkeys(["outside", "flat", "none", "words", "huge"], "bad outline")


def test_each_line_of_a_page_without_its_image_is_counted(tmp_path):
    _, faults = read(write_page(tmp_path / "p.xml", page_line("l", BOX, "x") * 3))
    assert [fault.kind for fault in faults] == ["missing partner"] * 3


def test_page_takes_the_lowest_index_or_else_the_words(folder):
    def equiv(text, index=0):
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
def test_real_pages_give_every_line(shared, name, count):
    assert len(texts(shared / "data" / name)) == count
