"""`lstmcore recognize`: one line of text per image."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lstmcore.cli.output import print_result
from lstmcore.cli.reading import reader_options
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text
from lstmcore.progress import Progress

if TYPE_CHECKING:
    from lstmcore.decoding.reading import Reading

MAX_LIST_BYTES = 2**30


@click.command("recognize")
@click.argument("model")
@click.argument("images", nargs=-1, metavar="IMAGE...")
@click.option(
    "--list",
    "listing",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also read the images that this file names, one per line.",
)
@click.option("--confidences", is_flag=True, help="Put a confidence and a tab before each text.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON lines, with word confidences.")
@reader_options
def command(
    model: str,
    images: tuple[str, ...],
    listing: Path | None,
    confidences: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Read line images as `tesseract --psm 13` does, and print one line for each.

    MODEL is a .traineddata, a checkpoint, or a language of the installed Tesseract. An image that
    cannot be read gives an empty line, a message, and exit status 1 at the end.
    """
    names = list(images)
    if listing:
        names += [name for name in read_text(listing, MAX_LIST_BYTES).splitlines() if name.strip()]
    if not names:
        raise click.UsageError("Name at least one image.")
    from lstmcore.api import Reader

    failures = 0
    with Reader(model, **options) as reader, Progress("Recognising", len(names)) as progress:
        results = reader.stream(names) if confidences or as_json else reader.stream_texts(names)
        for name, result in zip(names, results, strict=True):
            if isinstance(result, LstmcoreError):
                failures += 1
                click.echo(f"Error: {result}", err=True)
            print_result(_json_line(name, result) if as_json else _text_line(result))
            # On a terminal the text itself shows the progress.
            if not sys.stdout.isatty():
                progress.advance(1)
    if failures and len(names) > 1:
        raise LstmcoreError(f"{failures:,} of {len(names):,} images could not be read.")
    if failures:
        raise click.exceptions.Exit(1)


def _text_line(result: Reading | str | LstmcoreError) -> str:
    if isinstance(result, LstmcoreError):
        return ""
    return result if isinstance(result, str) else f"{result.confidence:.1f}\t{result.text}"


def _json_line(name: str, result: Any) -> str:
    if isinstance(result, LstmcoreError):
        fields: dict[str, Any] = {"error": str(result)}
    else:
        words = [{"text": text, "confidence": round(value, 2)} for text, value in result.words]
        fields = {"text": result.text, "confidence": round(result.confidence, 2), "words": words}
    return json.dumps({"image": name} | fields, ensure_ascii=False)
