import csv
from html.parser import HTMLParser

import numpy as np

from lstmcore.corpus.faults import Fault
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.scoring import Scored
from lstmcore.report.charts import MOST_POINTS, learning_charts
from lstmcore.report.page import write_report
from lstmcore.report.standalone import write_model_report
from lstmcore.text.bidi import direction_of_line


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, tag, attribute):
        return [found.get(attribute) for name, found in self.tags if name == tag]


def model_report(folder, truths, texts, faults=()):
    names = [f"<i>{number}\udcff.png" for number in range(len(truths))]
    image = np.full((30, 200), 255, np.uint8)
    path = folder / "report.html"
    lines = LineSet(names, truths, [lambda: image] * len(truths))
    write_model_report(path, folder / "m.traineddata", Scored(lines, texts), faults)
    return Page(path)


def test_the_report_of_a_run_is_whole_and_offline(run, tmp_path):
    write_report(run.folder / "evaluation.h5", tmp_path / "report.html", tmp_path / "suspects.tsv")
    page = Page(tmp_path / "report.html")
    sections = page.values("section", "id")
    assert " ".join(sections) == "verdict next errors worst suspects rejected curves settings"
    assert {link[1:] for link in page.values("a", "href")} == set(sections[1:])
    assert all(source.startswith("data:image/png;") for source in page.values("img", "src"))
    assert not {"script", "link", "b"} & {tag for tag, _ in page.tags}
    assert f"misreads {run.metrics['test']['cer']:.2f}% of the characters" in page.text
    assert page.text.index("character error rate (CER)") < page.text.index("CER")
    assert "1 line could not be used." in page.text
    assert "<b>orphan.gt.txt" in page.text
    assert "event transition" in page.values("g", "class")
    with (tmp_path / "suspects.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) >= 10
    assert all(row["transcription"] in page.text and row["line"] in page.text for row in rows)


def test_markup_in_texts_and_names_stays_text(tmp_path):
    truth = '<script>alert("{{ 1 }}")</script> &amp; "><i>'
    fault = Fault("empty text", "<script>.png", "<i>cause", "Mend it.")
    page = model_report(tmp_path, [truth], [truth.replace("&", '"')], [fault])
    assert not {"script", "i"} & {tag for tag, _ in page.tags}
    assert all(text in page.text for text in (truth, "<script>.png", "<i>cause"))


def test_right_to_left_lines_run_from_the_right(tmp_path):
    page = model_report(tmp_path, ["A كتاب جديد (12)"], ["A كتب جديد (12)"])
    assert set(page.values("dd", "dir")) == {"rtl"}
    assert direction_of_line("the word שלום") == direction_of_line("123") == "ltr"


def test_a_flawless_model_gets_a_report_too(tmp_path):
    text = model_report(tmp_path, ["right"], ["right"]).text
    assert "misreads 0.00% of the characters on 1 line." in text
    assert "Every line could be used." in text
    assert "None" not in text


def test_charts_stay_small_and_inside_their_frames():
    values = [0.0, float("nan"), float("inf"), 1e-9, *np.geomspace(250, 0.01, 5000)]
    curve = [
        {"lines": 100 * step, "subtrainer": False, "rate": value, "validation": None}
        | {"errors": {"cer": value, "loss": 0.0}}
        for step, value in enumerate(values)
    ]
    charts = learning_charts({"curve": curve, "events": [{"lines": 700, "kind": "rollback"}]})
    assert [chart.title for chart in charts] == ["Character error rate (%)", "Learning rate"]
    left, top, right, bottom = charts[0].frame
    points = charts[0].series[0].points
    assert len(points) <= MOST_POINTS
    assert points[-1] == (right, bottom)
    assert all(left <= x <= right and top <= y <= bottom for x, y in points)
