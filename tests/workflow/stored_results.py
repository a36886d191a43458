"""What each step made of the same lines, beside its version. To store them anew:

    python -m tests.workflow.stored_results

Processors round differently, so a result is a digest of what must be exact and numbers that must
be close. Messages are no part of it.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from lstmcore.batching.minibatches import load_minibatches
from lstmcore.corpus.store import Corpus
from lstmcore.model.store import load_stored
from lstmcore.pages.choosing import installed_models
from lstmcore.runfolder.digests import digest
from lstmcore.tessformat.loading import load_model
from tests.pages.drawing import SAMPLE
from tests.training.toy import SETTINGS, write_lines
from tests.workflow.runs import run

STORED = Path(__file__).with_name("stored_results.json")
START_MODEL = Path(__file__).with_name("toy.traineddata")
TOLERANCE = 0.05
CHANGES = {
    "train.epochs": 0.6,
    "train.transition_share": 0.3,
    "train.review_lines": 32,
    "train.splicing": 0.5,
    "train.finish_on_all_lines": True,
    "merge.opening_lines": 16,
    "distribute.rounds": 1,
    "export.keep_start_if_better": False,
    "sweep": {"start_model": [None, str(START_MODEL)], "distribute.workers": [1, 2]},
}


def sketch(values):
    """Four numbers that move when any of the values does."""
    values = np.ravel(values).astype(float)
    directions = np.random.default_rng(0).choice([-1, 1], (4, len(values)))
    return [
        *(directions @ values / (np.linalg.norm(values) or 1)),
        np.log1p(np.linalg.norm(values)),
    ]


def shape_of(document):
    """The keys of a JSON document, without the settings, which have tests of their own."""
    if isinstance(document, dict):
        return {key: shape_of(value) for key, value in document.items() if key != "settings"}
    return None


def rendered(folder):
    pixels = [np.asarray(Image.open(path), float) for path in sorted(folder.glob("*.png"))]
    texts = [path.read_text() for path in sorted(folder.glob("*.gt.txt"))]
    return texts, [np.log(each.shape[1]) + each.mean() / 32 for each in pixels]


def loaded(path):
    with Corpus(path) as corpus:
        pixels = [int(corpus.image(line).sum()) for line in range(len(corpus))]
        return [corpus.texts, corpus.validation.tolist(), corpus.test.tolist(), pixels], []


def started(path):
    model = load_stored(path)
    return [str(model.network), model.codec.alphabet.entries], sketch(model.weights)


def merged(path):
    minibatches = load_minibatches(path)
    return [minibatches.lines.tolist(), minibatches.offsets.tolist()], []


def trained(path):
    start = load_stored(path.parents[1] / "initialise" / "start.h5")
    return None, sketch(load_stored(path).weights - start.weights)


def exported(path):
    model = load_model(path)
    return [model.config, model.codec.alphabet.entries], sketch(model.weights)


def evaluated(path):
    metrics = json.loads(path.read_text())
    return [shape_of(metrics), metrics["lines"]], [metrics["test"]["cer"] / 100]


def drafted(path):
    return None, [len(json.loads(path.read_text())["lines"]) / 100]


def reported(path):
    return sorted(set(re.findall(r"<(?:section|h[123])\b[^>]*>", path.read_text()))), []


def documented(path):
    return sorted(json.loads(path.read_text())), []


def aligned(path):
    return [
        [line[2] for line in lines] for _, lines, _ in json.loads(path.read_text())["pages"]
    ], []


def adapted(path):
    model = load_model(path)
    return [str(model.network), model.training_iteration], []


def scored(path):
    scores = json.loads(path.read_text())
    return [shape_of(scores), scores["test"]["characters"]], [scores["test"]["cer"] / 100]


# These steps need Tesseract, with its English model.
PAGE_RESULTS = {
    "align": ("*align/lines.json", aligned),
    "adapt": ("adapt/adapted.traineddata", adapted),
    "score_pages": ("*/score_pages/scores.json", scored),
}
# In the order of the pipeline: a step's files in work/, and what counts of them.
RESULTS = {
    "render": ("render/lines", rendered),
    "load": ("load/corpus.h5", loaded),
    "gather": ("gather/untranscribed.h5", loaded),
    "initialise": ("*/initialise/start.h5", started),
    "merge": ("*/merge/minibatches.h5", merged),
    "train": ("*/train-*/stage.h5", trained),
    "draft": ("draft/drafts.json", drafted),
    "train_worker": ("*/round-*/round.h5", trained),
    "average_workers": ("*/round-*/round.h5", trained),
    "maintain": ("*/maintain/best.h5", trained),
    "export": ("*/export/*.traineddata", exported),
    "evaluate": ("*/evaluate/metrics.json", evaluated),
    "report": ("*/report/report.html", reported),
    "publish": ("*/publish/receipt.json", documented),
    "compare": ("compare/comparison.json", documented),
    "finish": ("finish/model.traineddata", exported),
}


def current_results(folder):
    """Run the workflow. It renders no lines, since their pixels depend on the font's version."""
    lstmcore, work = [sys.executable, "-m", "lstmcore"], folder / "results" / "model" / "work"
    (folder / "toy.yaml").write_text(json.dumps(SETTINGS | CHANGES))
    lines, test = write_lines(folder / "lines", 160), write_lines(folder / "test", 20, seed=1)
    run([*lstmcore, "train", lines, "--test-data", test, "--config", "toy.yaml"], folder)
    digits = ["--set", "render={patterns: ['#{6}'], lines: 4}", "--output", work / "render/lines"]
    run([*lstmcore, "steps", "render", *digits], folder)
    # After whole rounds of teaching, the weights would differ between processors.
    corpus, gathered = work / "load/corpus.h5", work / "gather/untranscribed.h5"
    sources = "--set", f"untranscribed={write_lines(folder / 'more', 40, seed=2)}"
    run([*lstmcore, "steps", "gather", "--corpus", corpus, *sources, "--output", gathered], folder)
    teacher = max(work.glob("*/train-1/stage.h5"), key=lambda path: _place(path, work))
    given = "--stage=2", "--corpus", corpus, "--untranscribed", gathered, "--previous", teacher
    given += "--start", teacher.parents[1] / "initialise/start.h5"
    run([*lstmcore, "steps", "draft", *given, "--output", work / "draft/drafts.json"], folder)
    results = _described(RESULTS, work)
    if any(model.stem == "eng" for model in installed_models()):
        pages = [SAMPLE / "train", "--test-data", SAMPLE / "test", "--start-model", "eng"]
        short = ["--quick", "--epochs", "0.2", "--", "--until", "score_pages"]
        run([*lstmcore, "train", *pages, "--name", "pages", *short], folder)
        results |= _described(PAGE_RESULTS, folder / "results" / "pages" / "work")
    return results


def _described(steps, work):
    results = {}
    for step, (pattern, describe) in steps.items():
        # The names of the runs hold the start model's path, so order them by what they varied.
        paths = sorted(work.glob(pattern), key=lambda path: _place(path, work))
        exact, close = zip(*map(describe, paths), strict=True)
        told = json.loads(next(work.glob(f"**/settings/{step}.json")).read_text())
        numbers = [round(float(number), 3) for each in close for number in each]
        results[step] = {"version": told["counted"]["version"], "exact": digest(exact)}
        results[step]["close"] = " ".join(map(str, numbers))
    return results


def _place(path, work):
    run_folder, *rest = path.relative_to(work).parts
    if not (told := work / run_folder / "settings").is_dir():
        return rest
    start, merge = (json.loads((told / f"{n}.json").read_text()) for n in ("initialise", "merge"))
    return [bool(start["values"]["start_model"]), merge["values"]["distribute.workers"], *rest]


def agree(stored, current):
    old, new = (np.array(each["close"].split(), float) for each in (stored, current))
    alike = stored["exact"] == current["exact"] and old.shape == new.shape
    return alike and np.allclose(old, new, rtol=0, atol=TOLERANCE)


def forgotten_version(stored, current):
    """Name the first step whose result changed, unless it or one before it has a new version."""
    for step in current:
        if step not in stored or stored[step]["version"] != current[step]["version"]:
            return None
        if not agree(stored[step], current[step]):
            return step
    return None


def main():
    with tempfile.TemporaryDirectory() as folder:
        current = current_results(Path(folder))
    stored = json.loads(STORED.read_text()) if STORED.exists() else {}
    if step := forgotten_version(stored, current):
        sys.exit(f"The result of {step} changed. Raise its version in rules/ first.")
    kept = {step: stored[step] for step in PAGE_RESULTS if step not in current}
    STORED.write_text(json.dumps(current | kept, indent=1) + "\n")


if __name__ == "__main__":
    main()
