"""Putting a new model in the place of an earlier one: compare them, and lose neither."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lstmcore.corpus.store import Corpus
from lstmcore.documents import Document, read_document
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.scores import HELD_OUT, ILLITERATE_CER, own_cer
from lstmcore.evaluation.scoring import read_and_score
from lstmcore.model.model import Model
from lstmcore.model.store import read_measured
from lstmcore.model.trained_lines import has_seen
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import file_digest
from lstmcore.runfolder.ledger import read_ledger
from lstmcore.runfolder.publishing import deliver, keep_earlier
from lstmcore.tessformat.installed import followed_version
from lstmcore.tessformat.loading import load_model
from lstmcore.tessformat.tessdata import equip


@dataclass(frozen=True)
class Publication:
    """The results of a run on `corpus`, as `files` by the names that they get in `folder`."""

    folder: Path
    name: str
    files: dict[str, Path]
    corpus: Corpus

    def publish(self, record: Document, receipt: Path, cores: int | None) -> None:
        """Deliver the files. The key `earlier` of run.json says what they replaced."""
        ledger, model = read_ledger(self.folder), layout.model_file(self.folder, self.name)
        ledger.refuse_foreign(self.files)
        earlier: Document = {}
        if file_digest(model) == file_digest(self.files[model.name]):
            earlier["same_model"] = True
        elif old := _readable(model):
            earlier = self._compared(old, cores)
        if kept := keep_earlier(ledger, self.name, self.files):
            earlier["folder"] = str(kept.relative_to(self.folder))
        equip(self.folder, spared=self.files)
        deliver(ledger, self.name, self.files, record | {"earlier": earlier}, receipt)

    def _compared(self, old: Model, cores: int | None) -> Document:
        """Score the earlier model on the new run's held-out lines."""
        new, before = read_document(self.files[layout.METRICS]), _earlier_metrics(self.folder)
        version, scores = followed_version(new["versions"]["tesseract"]), {}
        judged = {"test": old, "validation": self._unaware(old)}
        with Workers(cores) as workers:
            for part in filter(new.get, HELD_OUT):
                lines = LineSet.of(self.corpus, getattr(self.corpus, part))
                with suppress(LstmcoreError):  # A line may be too wide for the earlier network.
                    recognizer = Recognizer(judged[part], workers, version)
                    scores[part] = read_and_score(recognizer, lines).scores
        best = min(own_cer(scores), own_cer(before))
        if own_cer(new) > ILLITERATE_CER >= best:
            raise LstmcoreError(self._refusal(own_cer(new), best, new, before))
        seen = [part for part in scores if self._has_seen(judged[part], part)]
        is_new_split = before.get("data_hash") != new["data_hash"] or new["settings"]["folds"]
        return scores | {"has_seen": seen if old.trained_lines or not is_new_split else [*scores]}

    def _has_seen(self, model: Model, part: str) -> bool:
        return has_seen(model.trained_lines, self.corpus.digests(getattr(self.corpus, part)))

    def _unaware(self, old: Model) -> Model:
        """If it has finished on the validation lines, take the weights that it had before."""
        with suppress(LstmcoreError):
            before = read_measured(self.folder / layout.BEST)
            if before and before.network == old.network and self._has_seen(old, "validation"):
                return replace(old, weights=before.weights, trained_lines=before.trained_lines)
        return old

    def _refusal(self, new_cer: float, old_cer: float, new: Document, before: Document) -> str:
        model = layout.model_file(self.folder, self.name)
        remedy = "Give a --start-model, more lines, or more passes over them (--epochs)."
        if before.get("start_model") and not new["start_model"]:
            start = shlex.quote(before["start_model"])
            remedy = f"The earlier run had --start-model {start}, and this one had none."
        return (
            f"{model} stays as it was. The new model has not learnt to read: it misreads "
            f"{new_cer:.2f}% of the characters, against {old_cer:.2f}% for the earlier one. "
            f"{remedy} The new model's report is {self.files[layout.REPORT]}."
        )


def _readable(model: Path) -> Model | None:
    with suppress(LstmcoreError):
        return load_model(model)
    return None


def _earlier_metrics(folder: Path) -> Document:
    with suppress(LstmcoreError, TypeError, ValueError):
        return dict(read_document(folder / layout.METRICS))
    return {}
