"""Digests of values, files and code, from which the keys of the steps are made."""

import hashlib
import json
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1]
DIGEST_LENGTH = 16

# These cannot change a result. Settings count by their values, and only where a step reads them.
_NEUTRAL_MODULES = ("errors", "progress", "config.settings")
_BLOCK_BYTES = 1 << 16
_IMPORT_OF_A_SIBLING = re.compile(r'import_module\(f"\{__package__\}')
_COMMENT_OR_BLANK_LINE = re.compile(r"^[ \t]*(#.*)?\n", re.MULTILINE)
_IMPORT = re.compile(
    r"^[ \t]*(?:from|import) lstmcore\.?([\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE
)


def digest(value: Any) -> str:
    """Identify a JSON value. The order of keys does not count."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def file_digest(path: Path | str) -> str:
    """Identify the content of a file. The step that reads it reports a fault in its own words."""
    try:
        if not os.path.isfile(path):  # noqa: PTH113 (a Path for each line costs more than its hash)
            return "missing"
        content = hashlib.sha256()
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            while block := file.read(_BLOCK_BYTES):
                content.update(block)
        return content.hexdigest()[:DIGEST_LENGTH]
    except OSError:
        return "unreadable"


@cache
def code_digest(step: str) -> str:
    """Identify the code that a step imports, directly or not. Lines of comment do not count."""
    return digest({module: _source(module) for module in modules_of(step)})


def modules_of(step: str) -> set[str]:
    """Name the modules of the package on which a step's result depends."""
    found, pending = set(), [f"steps.{step}"]
    while pending:
        module = pending.pop()
        if module in found or module in _NEUTRAL_MODULES or not _source(module):
            continue
        found.add(module)
        for origin, names in _IMPORT.findall(_source(module)):
            pending.append(origin)
            pending += [f"{origin}.{name}".lstrip(".") for name in re.findall(r"\w+", names)]
        if _IMPORT_OF_A_SIBLING.search(_source(module)):
            pending += _siblings(module)
    return found


def _siblings(module: str) -> list[str]:
    package = module.rpartition(".")[0]
    files = PACKAGE.joinpath(*package.split(".")).glob("[!_]*.py")
    return [f"{package}.{file.stem}" for file in files]


@cache
def _source(module: str) -> str:
    path = PACKAGE / f"{module.replace('.', '/')}.py"
    return _COMMENT_OR_BLANK_LINE.sub("", path.read_text("utf-8")) if path.is_file() else ""
