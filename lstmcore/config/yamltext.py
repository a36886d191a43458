"""YAML whose scalars stay text, so that the type of each setting decides what they mean.

YAML's own guesses would read `1e-3` as text, the name `no` as false and `010` as 8.
"""

from typing import Any

import yaml

from lstmcore.errors import LstmcoreError

MAX_DEPTH = 12
MAX_VALUES = 50_000
NULLS = ("", "~", "null", "Null", "NULL")


def parse_yaml(text: str, source: str) -> Any:
    """Return nested dicts and lists of strings and None. `source` names the text in errors."""
    try:
        _check_depth(text, source)
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"{source}, line {mark.line + 1}" if mark else source
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise LstmcoreError(
            f"{place}: this is not valid YAML ({cause}). Write one `key: value` per line, "
            "indent with spaces, and put single quotes around values with [ ] : # or \\."
        ) from error
    except yaml.YAMLError as error:
        cause = str(error).partition("\n")[0]
        raise LstmcoreError(f"{source}: this is not YAML ({cause}). Save it as UTF-8.") from error
    return None if root is None else _Builder(source).build(root, 0)


def _check_depth(text: str, source: str) -> None:
    depth = 0
    for event in yaml.parse(text, Loader=yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _too_large(source)


def _too_large(source: str) -> LstmcoreError:
    return LstmcoreError(
        f"{source}: settings may nest {MAX_DEPTH} levels deep and hold {MAX_VALUES:,} values, "
        "and these go past that. Check that it is the file you meant."
    )


class _Builder:
    """Counts values as it goes, because aliases can expand a small file without bound."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.values = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        if self.values > MAX_VALUES or depth > MAX_DEPTH:
            raise _too_large(self.source)
        if isinstance(node, yaml.ScalarNode):
            return None if node.style is None and node.value in NULLS else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        mapping = {}
        for key, value in node.value:
            name = str(self.build(key, depth + 1))
            if name in mapping:
                raise LstmcoreError(
                    f"{self.source}, line {key.start_mark.line + 1}: {name} is given twice. "
                    "Keep one of them."
                )
            mapping[name] = self.build(value, depth + 1)
        return mapping
