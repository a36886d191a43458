"""The tree of settings as plain facts: dotted keys, types and descriptions."""

import dataclasses
import types
import typing
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from lstmcore.config.settings import Settings


@dataclasses.dataclass(frozen=True)
class Key:
    """One setting, or one section of settings."""

    name: str
    annotation: Any
    description: str

    @property
    def is_section(self) -> bool:
        kind = self.annotation
        return isinstance(kind, type) and (
            issubclass(kind, BaseModel) or dataclasses.is_dataclass(kind)
        )

    @property
    def alternatives(self) -> tuple[Any, ...]:
        """The members of a union, or the one type."""
        if typing.get_origin(self.annotation) in (typing.Union, types.UnionType):
            return typing.get_args(self.annotation)
        return (self.annotation,)

    @property
    def names_files(self) -> bool:
        """Whether the value is a path or a collection of paths."""
        return any(Path in (kind, *typing.get_args(kind)) for kind in self.alternatives)

    def accepts(self, *kinds: Any) -> bool:
        return any((typing.get_origin(kind) or kind) in kinds for kind in self.alternatives)


@cache
def keys() -> dict[str, Key]:
    """All sections and settings by dotted name, each section before its members."""
    return {key.name: key for key in _walk(Settings, "")}


def flatten(values: dict[str, Any]) -> dict[str, Any]:
    """Turn nested sections into dotted keys. Unknown keys stay as they are."""
    return dict(dotted_items(values))


def dotted_items(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the items of `flatten`, a key twice if it is written in two ways."""
    for name, value in values.items():
        dotted = f"{prefix}{name}".replace("-", "_")
        if dotted in keys() and keys()[dotted].is_section and isinstance(value, dict):
            yield from dotted_items(value, f"{dotted}.")
        else:
            yield dotted, value


def nest(flat: dict[str, Any]) -> dict[str, Any]:
    """Turn dotted keys into nested sections."""
    nested: dict[str, Any] = {}
    for dotted, value in flat.items():
        *sections, name = dotted.split(".")
        section = nested
        for part in sections:
            section = section.setdefault(part, {})
        section[name] = value
    return nested


def dotted_values(settings: Settings) -> dict[str, Any]:
    """Every setting as a JSON value under its dotted key."""
    return flatten(settings.model_dump(mode="json"))


def _walk(section: Any, prefix: str) -> Iterator[Key]:
    if dataclasses.is_dataclass(section):
        hints = typing.get_type_hints(section)
        members = [
            (field.name, hints[field.name], field.metadata.get("description"))
            for field in dataclasses.fields(section)
        ]
    else:
        members = [
            (name, field.annotation, field.description)
            for name, field in section.model_fields.items()
        ]
    for name, annotation, description in members:
        key = Key(prefix + name, annotation, description or "")
        if key.is_section:
            summary = description or (annotation.__doc__ or "").strip().split("\n")[0]
            yield dataclasses.replace(key, description=summary)
            yield from _walk(annotation, f"{key.name}.")
        else:
            yield key
