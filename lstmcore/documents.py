"""The JSON files that the steps hand to each other and to the user."""

import json
import math
from pathlib import Path
from typing import Any

from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text, write_atomically

Document = dict[str, Any]

SIZE_LIMIT = 256 << 20


def write_document(path: Path, document: Document) -> None:
    """Write strict JSON, in which a number that is not finite becomes null."""
    write_atomically(path, json.dumps(_finite(document), indent=2) + "\n")


def read_document(path: Path) -> Document:
    """Read what `write_document` wrote."""
    try:
        return json.loads(read_text(path, SIZE_LIMIT))
    except json.JSONDecodeError as error:
        raise LstmcoreError(
            f"{path}: the JSON is damaged ({error}). Delete the file and run the command again."
        ) from error


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
