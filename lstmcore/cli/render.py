"""`lstmcore render`: line images and transcriptions from fonts."""

from pathlib import Path

import click

from lstmcore.cli.options import config_option, cores_option, set_option

_FILE = click.Path(path_type=Path)
_FONT_SUFFIXES = (".ttf", ".otf", ".ttc")


@click.command("render")
@click.argument("text", nargs=-1, type=_FILE)
@click.option(
    "--font",
    "fonts",
    multiple=True,
    type=_FILE,
    metavar="FILE...",
    help="TrueType or OpenType files.  [default: DejaVu Sans]",
)
@click.option("--pattern", "patterns", multiple=True, help="Random text, such as '#{5},#{3} m³'.")
@click.option("--output", required=True, type=_FILE, metavar="DIR", help="A new or empty folder.")
@click.option("--lines", type=int, help="How many.  [default: each line once per font]")
@click.option("--degradation", type=float, help="0 is clean, 2 is a poor scan.  [default: 1]")
@click.option("--seed", type=int, help="Seeds all random choices.  [default: 0]")
@config_option
@set_option
@cores_option
def command(
    text: tuple[Path, ...],
    fonts: tuple[Path, ...],
    output: Path,
    seed: int | None,
    config_files: tuple[Path, ...],
    overrides: dict[str, str],
    cores: int | None,
    **given: object,
) -> None:
    """Make line images and .gt.txt files from text files or patterns."""
    from lstmcore.config.loading import load_settings
    from lstmcore.rendering.job import render_lines

    # In `--font a.ttf b.ttf`, as a shell expands `--font *.ttf`, b.ttf arrives as an argument.
    more_fonts = tuple(path for path in text if path.suffix.lower() in _FONT_SUFFIXES)
    given["fonts"] = fonts + more_fonts
    given["text"] = tuple(path for path in text if path not in more_fonts)
    values = {"seed": seed} | {f"render.{name}": value for name, value in given.items()}
    chosen = {key: value for key, value in values.items() if value not in (None, ())}
    settings = load_settings(config_files, overrides | chosen)
    render_lines(settings.render, settings.seed, output, cores)
