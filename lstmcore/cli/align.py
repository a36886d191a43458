"""`lstmcore align`: pages with plain text as ordinary pairs of line images and texts."""

from pathlib import Path

import click

from lstmcore.cli.options import config_option, cores_option, set_option
from lstmcore.cli.output import print_result
from lstmcore.errors import InputError

UNALIGNED = "unaligned"


@click.command("align")
@click.argument("pages", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--output", required=True, type=Path, metavar="DIR", help="A new folder for the results."
)
@click.option("--model", help="Read with this model.  [default: the best installed one]")
@config_option
@set_option
@cores_option
def command(
    pages: tuple[Path, ...],
    output: Path,
    model: str | None,
    config_files: tuple[Path, ...],
    overrides: dict[str, str],
    cores: int | None,
) -> None:
    """Cut pages that come with plain text into lines, each with its text.

    The pairs go to DIR/lines. The lines without a sure text go to DIR/unaligned, and
    DIR/unaligned.tsv tells why. `train` takes the pages themselves, and needs none of this.
    """
    from lstmcore.config.loading import load_settings
    from lstmcore.corpus.faults import listing
    from lstmcore.corpus.scan import scan_all
    from lstmcore.engine.workers import Workers
    from lstmcore.files import new_folder
    from lstmcore.pages.aligned import write_lines
    from lstmcore.pages.aligning import align_once
    from lstmcore.pages.texts import text_pages
    from lstmcore.spreadsheet import write_table

    settings = load_settings(config_files, overrides | ({"start_model": model} if model else {}))
    if not (sources := text_pages(scan_all(pages))):
        remedy = "Put x.txt beside each page image x.png, or one text beside all of them."
        raise InputError(pages[0], "there is no page with plain text", remedy)
    with new_folder(output) as folder, Workers(cores) as workers:
        alignment = align_once(sources, settings, workers)
        write_lines(alignment.pages, folder / "lines", workers, with_text=True)
        write_lines(alignment.pages, folder / UNALIGNED, workers, with_text=False)
        rows = (
            [page.name_of(line), line.reading, line.doubt]
            for page in alignment.pages
            for line in page.lines
            if not line.text
        )
        write_table(folder / f"{UNALIGNED}.tsv", ["line", "reading", "reason"], rows)
    faults = listing(page.fault for page in alignment.pages if page.fault)
    print_result("\n".join([*faults, alignment.verdict(), f"The pairs are in {output / 'lines'}"]))
