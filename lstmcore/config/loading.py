"""From files and single values to validated settings."""

import difflib
import typing
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from lstmcore.config.schema import Key, dotted_items, flatten, keys, nest
from lstmcore.config.settings import Settings
from lstmcore.config.yamltext import NULLS, parse_yaml
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text

MAX_FILE_BYTES = 256 * 1024


def load_settings(
    files: Iterable[Path] = (), overrides: Mapping[str, Any] | None = None
) -> Settings:
    """Lay YAML files over the defaults, and `overrides` over those.

    An override has a dotted key, and a value of the setting's type or its text as in `--set`.
    """
    layers = [(f"{path}: ", _read_file(Path(path))) for path in files]
    layers.append(("", {key: _from_text(key, value) for key, value in (overrides or {}).items()}))
    values, origins = {}, {}
    for origin, layer in layers:
        for name, value in flatten(layer).items():
            key = known_key(name, origin)
            if not key.is_section:
                values[name], origins[name] = _fit(key, value, origin), origin
            elif value is not None:
                example = next(member for member in keys() if member.startswith(f"{name}."))
                raise LstmcoreError(
                    f"{origin}{name} is a section, but it is set to {_quote(value)}. Set its "
                    f"members, such as {example}. In YAML, a space must follow each colon."
                )
    try:
        return Settings.model_validate(nest(values))
    except ValidationError as error:
        raise LstmcoreError(_explain(error, origins)) from error


def changed_settings(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    """Return `settings` with some values replaced, validated like any others."""
    given = flatten(settings.model_dump(mode="json", exclude_unset=True))
    return load_settings(overrides=given | dict(overrides))


def known_key(name: str, origin: str = "") -> Key:
    """Look up a dotted key. The error for an unknown one names the nearest right one."""
    if name in keys():
        return keys()[name]
    last = name.rpartition(".")[2].lower()

    def likeness(known: str) -> float:
        whole = difflib.SequenceMatcher(None, name[:80].lower(), known).ratio()
        ending = difflib.SequenceMatcher(None, last[:80], known.rpartition(".")[2]).ratio()
        return whole + ending

    nearest = max(keys(), key=likeness)
    raise LstmcoreError(f"{origin}there is no setting {_quote(name)}. Did you mean {nearest}?")


def _read_file(path: Path) -> dict[str, Any]:
    content = parse_yaml(read_text(path, MAX_FILE_BYTES), str(path))
    if content is not None and not isinstance(content, dict):
        raise LstmcoreError(
            f"{path}: this file holds no settings. "
            "Write one `key: value` per line, with a space after the colon."
        )
    names = Counter(name for name, _ in dotted_items(content or {}))
    if twice := [name for name, count in names.items() if count > 1]:
        raise LstmcoreError(f"{path}: {twice[0]} is given twice. Keep one of them.")
    return content or {}


def _from_text(name: str, value: Any) -> Any:
    """Read the text of `--set`. It is YAML only where the setting is a collection."""
    key = keys().get(name.replace("-", "_"))
    if key is None or not isinstance(value, str):
        return value
    is_collection = key.is_section or key.accepts(list, tuple, dict, frozenset)
    if is_collection and value.lstrip().startswith(("[", "{")):
        return parse_yaml(value, name)
    if value in NULLS and (is_collection or key.accepts(type(None))):
        return None
    return value


def _fit(key: Key, value: Any, origin: str) -> Any:
    """Make the conversions that pydantic does not."""
    if value is None and not key.accepts(type(None)):
        if key.accepts(list, tuple, frozenset, dict):
            return {} if key.accepts(dict) else []
        raise LstmcoreError(
            f"{origin}{key.name} has no value. Give it one, or leave it out for the default."
        )
    if key.name == "sweep" and isinstance(value, dict):
        return _fit_sweep(value, origin)
    if value is None or isinstance(value, dict):
        return value
    if isinstance(value, list | tuple | frozenset):
        if key.accepts(str) and not key.accepts(list, tuple, frozenset):
            raise LstmcoreError(
                f"{origin}{key.name} needs one text, but YAML reads [...] as a list. "
                "Put the value in quotes."
            )
        return value
    if key.accepts(list, tuple, frozenset):
        return [str(value)]
    for kind in key.alternatives:
        if typing.get_origin(kind) is Literal:
            for choice in typing.get_args(kind):
                if str(choice).lower() == str(value).lower():
                    return choice
    return str(value) if key.accepts(str, Path) and not key.accepts(int, float) else value


def _fit_sweep(sweep: dict[str, Any], origin: str) -> dict[str, list[Any]]:
    """Check the swept keys. Their values are checked when each run's settings are made."""
    fitted = {}
    for name, choices in flatten(sweep).items():
        if known_key(name, f"{origin}sweep: ").is_section or not isinstance(choices, list):
            raise LstmcoreError(
                f"{origin}sweep: {name} must be one setting with a list of values, "
                "as in `seed: [0, 1, 2]`."
            )
        fitted[name] = choices
    return fitted


def _explain(error: ValidationError, origins: dict[str, str]) -> str:
    lines: dict[str, str] = {}
    for fault in error.errors():
        parts = [str(part) for part in fault["loc"]]
        while parts and ".".join(parts) not in keys():
            parts.pop()
        name = ".".join(parts)
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        cause = cause.replace("Input should", "it must").partition(", unable to")[0]
        if name in origins:
            line = f"{origins[name]}{name} cannot be {_quote(fault['input'])}: {cause}."
        else:
            line = f"{name or 'settings'}: {cause}."
        lines.setdefault(name, line)
    return "\n".join(lines.values())


def _quote(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
