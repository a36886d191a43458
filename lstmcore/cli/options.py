"""Options that several commands share."""

from pathlib import Path

import click


def _pairs(
    context: click.Context, option: click.Parameter, items: tuple[str, ...]
) -> dict[str, str]:
    pairs = {}
    for item in items:
        key, equals, value = item.partition("=")
        if not equals:
            raise click.BadParameter(f"write {item!r} as KEY=VALUE, for example train.epochs=3.")
        pairs[key.strip()] = value
    return pairs


config_option = click.option(
    "--config",
    "config_files",
    type=click.Path(path_type=Path),
    multiple=True,
    metavar="FILE",
    help="A YAML file of settings. Later files win.",
)
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_pairs,
    help="Change one setting, for example train.learning_rate=0.002. Wins over --config.",
)
verbose_option = click.option(
    "--verbose", "-v", is_flag=True, help="Also show the technical messages that go to the logs."
)
cores_option = click.option(
    "--cores", type=click.IntRange(min=1), metavar="N", help="Cores to use.  [default: all]"
)
