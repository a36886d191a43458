"""Writing one set of lines as the tools of the field leave it."""

import csv
import json
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from PIL import Image

from lstmcore.corpus.cutting import MARGIN

PER_PAGE = 5


def put(path, content):
    """Write a text or an image, with the folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content, "utf-8")
    else:
        Image.fromarray(content).save(path)
    return path


def page_of(lines):
    """Stack (text, pixels) on a page. Each box, with our margin, holds exactly a line's image."""
    width = max(pixels.shape[1] for _, pixels in lines) + 40
    page, boxes, top = np.full((60 * len(lines) + 40, width), 255, np.uint8), [], 20
    for text, pixels in lines:
        height, wide = pixels.shape
        page[top : top + height, 20 : 20 + wide] = pixels
        boxes.append((text, 20 + MARGIN, top + MARGIN, 20 + wide - MARGIN, top + height - MARGIN))
        top += 60
    return page, boxes


def page_xml(image, page, boxes, attributes="", equiv=""):
    lines = "".join(
        f'<TextLine id="l{n}"><Coords points="{a},{b} {c},{b} {c},{d} {a},{d}"/>'
        f"<TextEquiv {equiv}><Unicode>{escape(text)}</Unicode></TextEquiv></TextLine>"
        for n, (text, a, b, c, d) in enumerate(boxes)
    )
    return (
        f'<PcGts><Page imageFilename="{image}" imageWidth="{page.shape[1]}" '
        f'imageHeight="{page.shape[0]}"><TextRegion {attributes}>{lines}</TextRegion>'
        "</Page></PcGts>"
    )


def alto_xml(image, page, boxes, attributes=""):
    lines = "".join(
        f'<TextLine ID="l{n}" HPOS="{a}" VPOS="{b}" WIDTH="{c - a}" HEIGHT="{d - b}">'
        + "<SP/>".join(f"<String CONTENT={quoteattr(word)}/>" for word in text.split())
        + "</TextLine>"
        for n, (text, a, b, c, d) in enumerate(boxes)
    )
    return (
        f"<alto><Description><fileName>{image}</fileName></Description><Layout>"
        f'<Page WIDTH="{page.shape[1]}" HEIGHT="{page.shape[0]}">'
        f"<TextBlock {attributes}>{lines}</TextBlock></Page></Layout></alto>"
    )


def hocr(image, page, boxes, properties=""):
    lines = "".join(
        f"<p><span class=ocr_line title='bbox {a} {b} {c} {d}; {properties}'>"
        f"{escape(text)}</span><br>"
        for text, a, b, c, d in boxes
    )
    title = f'image "{image}"; bbox 0 0 {page.shape[1]} {page.shape[0]}'
    return f"<!DOCTYPE html><html><body><div class='ocr_page' title='{title}'>{lines}</div>"


def box_file(image, page, boxes):
    height = len(page)
    return "".join(
        f"{symbol} {a} {height - d} {c} {height - b} 0\n"
        for text, a, b, c, d in boxes
        for symbol in f"{text}\t"
    )


def mets(groups):
    """`groups` has, for each name, one file for each page."""
    files = "".join(
        f'<m:fileGrp USE="{use}">'
        + "".join(
            f'<m:file ID="{use}{n}"><m:FLocat x:href="{name}"/></m:file>'
            for n, name in enumerate(names)
        )
        + "</m:fileGrp>"
        for use, names in groups.items()
    )
    pages = "".join(
        "<m:div>" + "".join(f'<m:fptr FILEID="{use}{n}"/>' for use in groups) + "</m:div>"
        for n in range(max(map(len, groups.values())))
    )
    return (
        '<m:mets xmlns:m="http://www.loc.gov/METS/" xmlns:x="http://www.w3.org/1999/xlink">'
        f"<m:fileSec>{files}</m:fileSec><m:structMap><m:div>{pages}</m:div></m:structMap></m:mets>"
    )


def images(folder, lines, suffix=".png"):
    for n, (_, pixels) in enumerate(lines):
        put(folder / f"{n}{suffix}", pixels)


def pairs(image_folder="", text_folder="", text_suffix=".gt.txt", image_suffix=".png"):
    def write(root, lines):
        images(root / image_folder, lines, image_suffix)
        for n, (text, _) in enumerate(lines):
            put(root / text_folder / f"{n}{text_suffix}", f"{text}\n")

    return write


def table(name, row, folder="", heading=""):
    def write(root, lines):
        images(root / folder, lines)
        put(
            root / name, heading + "".join(row(n, text) + "\n" for n, (text, _) in enumerate(lines))
        )

    return write


def pages(markup, text="p{}.xml", image="p{}.png", named=None):
    def write(root, lines):
        for n, start in enumerate(range(0, len(lines), PER_PAGE)):
            page, boxes = page_of(lines[start : start + PER_PAGE])
            put(root / image.format(n), page)
            name = (image.rpartition("/")[2] if named is None else named).format(n)
            put(root / text.format(n), markup(name, page, boxes))

    return write


def together(*writers):
    return lambda root, lines: [write(root, lines) for write in writers]


def spreadsheet(root, lines):
    images(root / "img", lines)
    with (root / "lines.csv").open("w", newline="", encoding="utf-8-sig") as file:
        rows = [(n, "ocr", f"img\\{n}.png", text) for n, (text, _) in enumerate(lines)]
        csv.writer(file, delimiter=";").writerows([("Id", "Text", "Image", "Ground truth"), *rows])


def json_mapping(root, lines):
    images(root / "images", lines)
    put(
        root / "labels.json",
        json.dumps({f"{n}.png": one[0] for n, one in enumerate(lines)}, indent=1),
    )


def as_ocr(write):
    return lambda root, lines: write(root, [(text.swapcase(), pixels) for text, pixels in lines])


def workspace(**groups):
    def write(root, lines):
        numbers = range(-(-len(lines) // PER_PAGE))
        named = {
            use.replace("_", "-"): [one.format(n) for n in numbers] for use, one in groups.items()
        }
        put(root / "mets.xml", mets(named))

    return write


def paddle_by_products(root, lines):
    page, boxes = page_of(lines)
    put(root / "scan.png", page)
    found = [{"transcription": text, "points": [box[:2], box[2:]]} for text, *box in boxes]
    for name in ("Label.txt", "Cache.cach"):
        put(root / name, f"{root.name}/scan.png\t{json.dumps(found)}\n")
    put(root / "fileState.txt", f"{root / 'scan.png'}\t1\n")


LAYOUTS = {
    "tesstrain": pairs(),
    "plain texts": pairs(text_suffix=".txt"),
    "texts named after images": pairs(text_suffix=".png.txt"),
    "sister folders": pairs("lines", "transcriptions", ".txt"),
    "mirrored folders": pairs("images/book", "gt/book"),
    "texts in a subfolder": pairs("", "gt"),
    "OCRopus": together(pairs(image_suffix=".bin.png"), as_ocr(pairs("", "", ".txt", ".bin.png"))),
    "spreadsheet": spreadsheet,
    "TRDG": table("labels.txt", "{}.png {}".format),
    "EasyOCR": table("en/labels.csv", "{}.png,{}".format, "en", "filename,words\n"),
    "PaddleOCR": together(
        table("rec_gt.txt", "crop_img/{}.png\t{}".format, "crop_img"), paddle_by_products
    ),
    "Hugging Face": table(
        "train/metadata.jsonl",
        lambda n, text: json.dumps({"file_name": f"{n}.png", "text": text}),
        "train",
    ),
    "docTR": json_mapping,
    "a list named like a text": table("train.gt.txt", "{}.png\t{}".format),
    "bare names": table("gt.lst", "{}.png\t{}".format, "data/images"),
    "names without suffixes": table("text", "{} {}".format, "images"),
    "paths of another computer": table("t.tsv", "C:\\work\\img\\{}.png\t{}".format, "img"),
    "PAGE": pages(page_xml),
    "ALTO in a sister folder": pages(alto_xml, "alto/p{}.xml", "images/p{}.png"),
    "hOCR": pages(hocr, "p{}.html"),
    "boxes": pages(box_file, "p{}.box", "p{}.tif"),
    "Transkribus": together(
        pages(page_xml, "doc/page/p{}.xml", "doc/p{}.png"),
        pages(alto_xml, "doc/alto/p{}.xml", "doc/p{}.png"),
        lambda root, lines: put(root / "doc/txt/p0.txt", "\n".join(text for text, _ in lines)),
        lambda root, lines: put(root / "doc/metadata.xml", "<trpDocMetadata/>"),
    ),
    "OCR4all": together(
        pages(
            lambda *page: page_xml(*page, equiv='index="0"'), "processing/{}.xml", "input/{}.png"
        ),
        as_ocr(
            pages(
                lambda *page: page_xml(*page, equiv='index="1"'),
                "processing/x{}.xml",
                "input/x{}.png",
            )
        ),
    ),
    "OCR-D": together(
        pages(page_xml, "GT/g{}.xml", "IMG/i{}.png", "IMG/i{}.png"),
        as_ocr(pages(page_xml, "A/o{}.xml", "IMG/i{}.png", "IMG/i{}.png")),
        workspace(OCR_D_IMG="IMG/i{}.png", OCR_D_GT_PAGE="GT/g{}.xml", OCR_D_OCR="A/o{}.xml"),
    ),
    "METS with ALTO": together(
        pages(alto_xml, "text/t{}.xml", "max/m{}.png", ""),
        workspace(MAX="max/m{}.png", ALTO="text/t{}.xml"),
    ),
    "pages and their cut lines": together(pages(page_xml), pairs("lines", "lines")),
}
