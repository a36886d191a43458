"""Read every LSTM model in some tessdata folders, write it back, and compare in stock Tesseract.

python benchmarks/stock_models.py LINE_IMAGE TESSDATA_FOLDER... [--tesseract PROGRAM]
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import click

from lstmcore.tessformat import container
from lstmcore.tessformat.traineddata import read_traineddata, write_traineddata


def read_line(tesseract: str, folder: Path, language: str, image: Path) -> bytes:
    """Return words with their boxes and confidences, which tell more than the text alone."""
    command = [tesseract, str(image), "stdout", "--psm", "13", "--oem", "1", "-l", language]
    command += ["--tessdata-dir", str(folder), "-c", "tessedit_create_tsv=1"]
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.run(command, capture_output=True, check=True, env=environment).stdout


def write_back(folder: Path, copies: Path) -> dict[str, float]:
    """Copy each LSTM model through lstmcore, and return the CPU seconds of reading it."""
    seconds = {}
    for path in sorted(folder.rglob("*.traineddata")):
        if container.LSTM in container.read_components(path):
            began = time.process_time()
            model = read_traineddata(path)
            name = path.relative_to(folder)
            seconds[str(name.with_suffix(""))] = time.process_time() - began
            write_traineddata(copies / name, model)
    return seconds


@click.command(help=__doc__)
@click.argument("image", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument(
    "folders",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option("--tesseract", default="tesseract", help="The program to compare with.")
def main(image: Path, folders: tuple[Path, ...], tesseract: str) -> None:
    seconds: list[float] = []
    different = silent = 0
    for folder in folders:
        # All are written first, because some models load another one from the same folder.
        with tempfile.TemporaryDirectory() as copies:
            for language, spent in write_back(folder, Path(copies)).items():
                seconds.append(spent)
                expected = read_line(tesseract, folder, language, image)
                silent += not any(row.split(b"\t")[-1].strip() for row in expected.splitlines()[1:])
                if read_line(tesseract, Path(copies), language, image) != expected:
                    different += 1
                    click.echo(f"{folder / language}: the copy reads differently")
    if not seconds:
        raise click.ClickException("These folders hold no LSTM model.")
    click.echo(
        f"{len(seconds) - different} of {len(seconds)} models give the same words, boxes and "
        f"confidences after being written back ({silent} read nothing in this image). Reading one "
        f"takes {statistics.median(seconds) * 1000:.0f} ms (at most {max(seconds) * 1000:.0f} ms)."
    )
    raise SystemExit(1 if different else 0)


if __name__ == "__main__":
    main()
