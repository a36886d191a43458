"""The text of config/config.yaml: every setting with its default and its description."""

import textwrap

import yaml

from lstmcore.config.schema import dotted_values, keys
from lstmcore.config.settings import Settings

WIDTH = 100
HEADER = """\
# Every setting with its default. `snakemake` reads this file; `lstmcore train --config FILE` and
# `snakemake --configfile FILE` read a copy that need only hold what you change.
# `make config` generates it from the descriptions in lstmcore/config/.
"""


def config_template() -> str:
    defaults = dotted_values(Settings())
    lines = [HEADER]
    for key in keys().values():
        indent = "  " * key.name.count(".")
        name = key.name.rpartition(".")[2]
        if key.is_section:
            lines.append("")
        sentence = key.description.rstrip(".") + "."
        comment = f"{indent}# "
        lines += textwrap.wrap(sentence, WIDTH, initial_indent=comment, subsequent_indent=comment)
        value = "" if key.is_section else f" {_inline(defaults[key.name])}"
        lines.append(f"{indent}{name}:{value}")
    return "\n".join(lines) + "\n"


def _inline(value: object) -> str:
    in_a_list = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10_000)
    return in_a_list.strip()[1:-1]


if __name__ == "__main__":
    print(config_template(), end="")
