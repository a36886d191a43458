"""`lstmcore install`: put a model where Tesseract finds it."""

import shlex
from pathlib import Path

import click

from lstmcore.cli.output import print_result


@click.command("install")
@click.argument("model", type=click.Path(path_type=Path))
@click.option("--name", metavar="NAME", help="Install it under this name.  [default: its own]")
@click.option("--to", "folder", type=Path, metavar="DIR", help="[default: Tesseract's folder]")
@click.option("--replace", is_flag=True, help="Replace a model of that name, and keep a copy.")
def command(model: Path, name: str | None, folder: Path | None, replace: bool) -> None:
    """Install a model, so that `tesseract -l NAME` finds it from any folder.

    MODEL is a .traineddata file, or a run's folder such as results/NAME, whose float and 8-bit
    models are both installed.
    """
    from lstmcore.config.loading import load_settings
    from lstmcore.documents import read_document
    from lstmcore.errors import LstmcoreError
    from lstmcore.runfolder import layout
    from lstmcore.tessformat import tessdata
    from lstmcore.tessformat.traineddata import read_traineddata

    files = [model]
    if model.is_dir():
        if not (model / layout.RECORD).is_file():
            raise LstmcoreError(f"{model}: no run has finished in this folder. Name a model file.")
        trained = read_document(model / layout.RECORD)["settings"]["name"]
        whole, fast = (model / each for each in layout.published_names(trained)[:2])
        files = [whole, fast] if fast.exists() else [whole]
    for file in files:
        read_traineddata(file)
    name = load_settings(overrides={"name": name or files[0].stem}).name
    folder, is_known = (folder, False) if folder else tessdata.writable_tessdata()
    kept = tessdata.install(dict(zip((name, f"{name}_fast"), files, strict=False)), folder, replace)
    if not is_known:
        tessdata.equip(folder)
    lines = [
        f"Installed {name} in {folder}.",
        *(f"The earlier model is kept as {p}." for p in kept),
    ]
    if not is_known:
        setting = f"export TESSDATA_PREFIX={shlex.quote(str(folder.absolute()))}"
        lines.append(f"Tell Tesseract of this folder, best in ~/.profile: {setting}")
    print_result("\n".join([*lines, f"Use it: tesseract page.png out -l {name}"]))
