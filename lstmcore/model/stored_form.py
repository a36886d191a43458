"""The names under which a dataclass is stored, apart from the names that the code gives it."""

from collections.abc import Mapping
from typing import Any


class StoredForm[Part]:
    """`names` lists what users' files hold, so none of them may change.

    Write `stored=field` where the field is called otherwise. A new field needs a default.
    """

    def __init__(self, kind: type[Part], names: str) -> None:
        self.kind = kind
        pairs = (name.partition("=") for name in names.split())
        self.fields = {stored: field or stored for stored, _, field in pairs}

    def dump(self, part: Part) -> dict[str, Any]:
        return {stored: getattr(part, field) for stored, field in self.fields.items()}

    def load(self, values: Mapping[str, Any]) -> Part:
        known = {field: values[stored] for stored, field in self.fields.items() if stored in values}
        return self.kind(**known)
