"""The text of config/config.yaml: the settings that people change, and then all others."""

import textwrap

import yaml

from lstmcore.config.schema import dotted_values, keys
from lstmcore.config.settings import Settings

WIDTH = 100
HEADER = """\
# Every setting with its default; `null` leaves the choice to lstmcore. `snakemake` reads this file.
# `lstmcore train --config FILE` and `snakemake --configfile FILE` read a copy that need only hold
# what you change. `make config` writes this file anew, with the defaults.
"""
COMMON = (
    *("ground_truth", "name", "output", "start_model"),
    *("test_data", "untranscribed", "train.quick", "train.epochs"),
    *("data.replace", "data.exclude_names", "render.text", "render.fonts"),
)
ADVANCED = f"""
# {"-" * (WIDTH - 2)}
# Advanced: most runs need nothing below this line.
# {"-" * (WIDTH - 2)}
"""


def config_template() -> str:
    defaults = dotted_values(Settings())
    lines = [HEADER]
    for name in COMMON:
        lines += [*_comment(keys()[name].description), f"{name}: {_inline(defaults[name])}"]
    lines.append(ADVANCED)
    for key in keys().values():
        indent, name = "  " * key.name.count("."), key.name.rpartition(".")[2]
        if key.is_section:
            lines += ["", *_comment(key.description, indent), f"{indent}{name}:"]
            if above := [each for each in COMMON if each.startswith(f"{key.name}.")]:
                lines += _comment(f"Set {' and '.join(above)} at the top", f"{indent}  ")
        elif key.name not in COMMON:
            lines += _comment(key.description, indent)
            lines.append(f"{indent}{name}: {_inline(defaults[key.name])}")
    return "\n".join(lines) + "\n"


def _comment(text: str, indent: str = "") -> list[str]:
    start = f"{indent}# "
    return textwrap.wrap(
        f"{text.rstrip('.')}.", WIDTH, initial_indent=start, subsequent_indent=start
    )


def _inline(value: object) -> str:
    in_a_list = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10_000)
    return in_a_list.strip()[1:-1]


if __name__ == "__main__":
    print(config_template(), end="")
