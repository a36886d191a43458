"""evaluation.h5: all that the report needs, and every model's reading of every held-out line."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from lstmcore import hdf5
from lstmcore.documents import Document


def write_evaluation(
    path: Path,
    key: str,
    metrics: Document,
    findings: Document,
    columns: Mapping[str, Mapping[str, Sequence[str]]],
) -> None:
    """Store both documents as JSON, and a group of text columns for each set of lines."""
    with hdf5.create(path, "evaluation", key) as file:
        for name, document in (("metrics", metrics), ("findings", findings)):
            content = np.frombuffer(json.dumps(document).encode(), np.uint8)
            file.create_dataset(name, data=content, fletcher32=True)
        for part, texts in columns.items():
            for column, values in texts.items():
                encoded = [value.encode(errors="backslashreplace") for value in values]
                file.create_dataset(f"{part}/{column}", data=encoded, dtype=h5py.string_dtype())


def read_evaluation(path: Path) -> tuple[Document, Document]:
    """Return the metrics and the findings."""
    with hdf5.open_file(path, "evaluation") as file:
        metrics, findings = (file[name][()].tobytes() for name in ("metrics", "findings"))
    return json.loads(metrics), json.loads(findings)
