"""Which jobs a config needs, and what each of them depends on."""

from functools import cache
from pathlib import Path
from typing import Any

from lstmcore.config.schema import dotted_values
from lstmcore.config.settings import Settings
from lstmcore.config.train import STAGES
from lstmcore.steps import layout
from lstmcore.steps.identity import PACKAGE, code_digest, digest, file_digest
from lstmcore.tessformat import installed
from lstmcore.workflow.contents import SOURCES, Contents, file_settings
from lstmcore.workflow.jobs import CURRENT_PLAN, ONLY_RUN, DataSize, Job, Plan, RunEntry
from lstmcore.workflow.runs import Run

# The settings and sections that a step reads. It also follows the steps before it.
READS = {
    "render": ("seed", "render"),
    "load": (*SOURCES, "seed", "data"),
    "initialise": ("seed", "folds", "start_model", "network", "finetune"),
    "merge": ("merge", "train.epochs", "distribute.workers"),
    "train": ("train", "optimization"),
    "train_worker": ("distribute",),
    "export": ("export.dictionaries", "export.keep_start_if_better"),
    "evaluate": ("export",),
}
CHANGE_NO_RESULT = ("data.cache_mb", "train.checkpoint_seconds", "train.debug_interval")
# The options that tell apart the jobs of one step.
PLACES = ("fold", "stage", "round-index", "worker")
# A guess, for the resources of a run that renders its texts whole.
UNCOUNTED_LINES = 20_000

Inputs = dict[str, str | list[str]]


def build_plan(shared: Settings, runs: list[Run], contents: Contents) -> Plan:
    """Plan all jobs. Runs share each job on whose key they agree."""
    entries = {
        run.name: RunEntry(run.varied, run.fold, run.settings.model_dump(mode="json"))
        for run in runs
    }
    rendered = (shared.render.lines or UNCOUNTED_LINES) if shared.render.wanted else 0
    size = DataSize(contents.source_files, contents.source_bytes / 1e6, rendered)
    plan = Plan(shared.folder, shared.model_dump(mode="json"), entries, {}, size, [])
    common = _Planner(plan, Run(ONLY_RUN, shared, {}, None), contents, 1)
    corpus = common.load()
    receipts = [_Planner(plan, run, contents, len(runs)).model(corpus) for run in runs]
    common.finish(receipts)
    return plan


class _Planner:
    """Adds the jobs of one run to a plan. Its methods return the files that those will write."""

    def __init__(self, plan: Plan, run: Run, contents: Contents, side_by_side: int) -> None:
        self.plan, self.run, self.side_by_side = plan, run, side_by_side
        self.values = dotted_values(run.settings)
        self.files = file_settings(run.settings)
        self.contents = contents
        self.destination = plan.destination(run.name)
        self.checkpoints = {"checkpoints": str(self.destination / layout.CHECKPOINTS)}

    def load(self) -> str:
        inputs: Inputs = {}
        if self.run.settings.render.wanted:
            inputs["rendered"] = self._add("render", {}, "lines")
        return self._add("load", inputs, "corpus.h5", {"directory": str(Path.cwd())})

    def model(self, corpus: str) -> str:
        start = self._add("initialise", {"corpus": corpus}, "start.h5")
        given: Inputs = {"corpus": corpus, "start": start}
        minibatches = self._add("merge", given, "minibatches.h5")
        trained = self._train({"corpus": corpus, "minibatches": minibatches}, start)
        choice: Inputs = {"corpus": corpus, "previous": trained}
        best = self._add("maintain", choice, "best.h5", self.checkpoints)
        return self._deliver(given | {"best": best})

    def finish(self, receipts: list[str]) -> None:
        options = {"plan": str(self.plan.work / CURRENT_PLAN)}
        if ONLY_RUN not in self.plan.runs:
            receipts = [self._add("compare", {"receipts": receipts}, "receipt.json", options)]
        outputs = {"model": "model.traineddata", "report": layout.REPORT}
        self._add_job("finish", {"receipt": receipts}, outputs, options)

    def _train(self, lines: Inputs, previous: str) -> str:
        distribute = self.run.settings.distribute
        for stage in range(STAGES if distribute.workers == 1 else 1):
            options = self.checkpoints | {"stage": str(stage)}
            previous = self._add("train", lines | {"previous": previous}, "stage.h5", options)
        for index in range(distribute.rounds if distribute.workers > 1 else 0):
            previous = self._round({"round-index": str(index)}, lines | {"previous": previous})
        return previous

    def _round(self, options: dict[str, str], inputs: Inputs) -> str:
        workers = [
            self._add("train_worker", inputs, "worker.h5", options | {"worker": str(worker)})
            for worker in range(self.run.settings.distribute.workers)
        ]
        inputs = inputs | {"workers": workers}
        return self._add("merge_round", inputs, "round.h5", options | self.checkpoints)

    def _deliver(self, given: Inputs) -> str:
        exported = self._add_job(
            "export", given, {"model": "model.traineddata", "decisions": "decisions.json"}
        )
        published = str(layout.model_file(self.destination, self.plan.name))
        # A cluster's nodes may have another Tesseract than this host, or none.
        tesseract = ".".join(map(str, installed.followed_version()))
        scored = self._add_job(
            "evaluate",
            given | exported,
            {"evaluation": "evaluation.h5", "metrics": layout.METRICS},
            {"published": published, "tesseract": tesseract},
            facts={"the model's path": published, "Tesseract": digest(installed.version())},
        )
        report = self._add_job(
            "report",
            {"evaluation": scored["evaluation"]},
            {"report": layout.REPORT},
            facts={"the report's template": _template_digest()},
        )
        inputs = {"best": given["best"], "model": exported["model"], "metrics": scored["metrics"]}
        data = [job.contents for job in self.plan.jobs.values() if job.step in ("render", "load")]
        data_hash = digest([{key: own[key] for key in own if key != "the code"} for own in data])
        options = {"destination": str(self.destination), "data-hash": data_hash}
        return self._add("publish", inputs | report, "receipt.json", options)

    def _add(
        self, step: str, inputs: Inputs, output: str, options: dict[str, str] | None = None
    ) -> str:
        return self._add_job(step, inputs, {"output": output}, options)["output"]

    def _add_job(
        self,
        step: str,
        inputs: Inputs,
        outputs: dict[str, str],
        options: dict[str, str] | None = None,
        facts: dict[str, str] | None = None,
    ) -> dict[str, str]:
        settings, contents = self._read_by(step)
        contents |= {"the code": code_digest(step)} | (facts or {})
        options = dict(options or {})
        if self.run.fold is not None and ("corpus" in inputs or step == "publish"):
            options["fold"] = str(self.run.fold)
        place = [f"{name} {options[name]}" for name in PLACES if name in options]
        key = digest([step, place, inputs, settings, contents])
        workers = self.run.settings.distribute.workers if step == "train_worker" else 1
        job = Job(
            step=step,
            key=key,
            run=self.run.name,
            title=", ".join([step, *place]),
            inputs={
                role: [*names] if isinstance(names, list) else [names]
                for role, names in inputs.items()
            },
            outputs={role: f"{step}-{key}/{name}" for role, name in outputs.items()},
            options=options,
            settings=settings,
            contents=contents,
            side_by_side=self.side_by_side * workers,
        )
        return self.plan.jobs.setdefault(key, job).outputs

    def _read_by(self, step: str) -> tuple[dict[str, Any], dict[str, str]]:
        """Split what a step reads into plain settings and digests of the files that they name."""
        reads = READS.get(step, ())
        settings, contents = {}, {}
        for name, value in self.values.items():
            if name in CHANGE_NO_RESULT or not (name in reads or name.partition(".")[0] in reads):
                continue
            if name in self.files:
                contents[name] = self.contents.of_setting(name, value)
            else:
                settings[name] = value
        return settings, contents


@cache
def _template_digest() -> str:
    files = sorted((PACKAGE / "evaluation").rglob("*.*"))
    return digest([file_digest(file) for file in files if file.suffix not in (".py", ".pyc")])
