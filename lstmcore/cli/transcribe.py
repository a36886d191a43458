"""`lstmcore transcribe`: a local page on which to correct drafts, or doubtful transcriptions."""

import os
import signal
import sys
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lstmcore.cli.options import config_option, cores_option, set_option
from lstmcore.cli.output import print_result

if TYPE_CHECKING:
    from lstmcore.transcribe.desk import Desk

SIGNS_OF_A_SCREEN = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")


@click.command("transcribe")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...", type=Path)
@click.option("--model", metavar="MODEL", help="Makes the first drafts: a file or a language.")
@click.option("--output", metavar="DIR", type=Path, help="Where the confirmed lines go.")
@click.option("--name", metavar="NAME", help="The retrained model's name.  [default: model]")
@click.option("--port", metavar="P", type=click.IntRange(0, 65535), help="[default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@cores_option
@config_option
@set_option
def command(
    sources: tuple[Path, ...],
    model: str | None,
    output: Path | None,
    name: str | None,
    port: int | None,
    no_browser: bool,
    cores: int | None,
    config_files: tuple[Path, ...],
    overrides: dict[str, str],
) -> None:
    """Correct a model's drafts in the browser, and retrain it on them.

    SOURCE is a scan, a PDF, an image of a line, or a folder of them. Each confirmed line is saved
    at once, and the same command continues later. --config and --set apply to retraining.

    Given the folder of a run instead, it shows the probably wrong transcriptions, and the next
    run applies what you correct.

    \b
      lstmcore transcribe scans/ --model frk --output lines/
      lstmcore transcribe results/mine
    """
    from lstmcore.config.loading import load_settings
    from lstmcore.runfolder import layout
    from lstmcore.transcribe.server import Server

    is_run = len(sources) == 1 and os.path.isfile(sources[0] / layout.RECORD)  # noqa: PTH113
    if is_run and (model or output or name or config_files or overrides):
        raise click.UsageError(
            f"{sources[0]} is the folder of a run, which has its own model and settings. "
            "Leave out --model, --output, --name, --config and --set."
        )
    if not is_run and not (model and output):
        raise click.UsageError(
            "Scans need --model and --output, as in: --model eng --output lines/. To go through "
            f"the transcriptions of a finished run, name the folder with its {layout.RECORD}."
        )
    server = Server(port or 0)
    desk: Desk
    if output:
        from lstmcore.transcribe.scan_desk import ScanDesk

        given = {"start_model": model} | ({"name": name} if name else {})
        desk = ScanDesk(sources, output, load_settings(config_files, overrides | given), cores)
    else:
        from lstmcore.transcribe.suspect_desk import SuspectDesk

        desk = SuspectDesk(sources[0], cores)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with desk:
        print_result(server.address)
        click.echo("Open this address in a browser. Ctrl-C stops; nothing is lost.", err=True)
        # Without a screen, Python would start a text browser in this terminal.
        if not no_browser and (sys.platform == "darwin" or any(map(os.getenv, SIGNS_OF_A_SCREEN))):
            address = server.one_time_address()
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve(desk)
