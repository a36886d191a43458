"""How the time of `lstmcore check` grows with the number of lines."""

from pathlib import Path

import numpy as np

from benchmarks.common import LSTMCORE, new_folder, run, table
from lstmcore.images.decode import encode_png

SIZES = (25_000, 100_000)
PER_FOLDER = 25
LAYOUTS = {"pairs": ("images", ".gt.txt"), "sister folders": ("texts", ".txt"), "table": None}


def check_scaling() -> None:
    """`check` on many small lines, in three layouts. Names, sizes and texts all repeat."""
    rows = (
        (
            layout,
            *(f"{run(*LSTMCORE, 'check', _lines(size, layout)).seconds:.1f}" for size in SIZES),
        )
        for layout in LAYOUTS
    )
    table(", ".join(["Layout", *(f"Seconds for {size:,} lines" for size in SIZES)]), rows)


def _lines(count: int, layout: str) -> Path:
    root, rng, rows = new_folder(), np.random.default_rng(0), []
    for number in range(count):
        page, line = divmod(number, PER_FOLDER)
        name, text = f"images/{page}/{line}.png", f"line {rng.integers(count):06}"
        pixels = np.full((16, 240), 255, np.uint8)
        pixels[4:12] = np.where(rng.random(240) < 0.4, 0, 255)
        _write(root / name, encode_png(pixels))
        if place := LAYOUTS[layout]:
            _write(root / place[0] / f"{page}/{line}{place[1]}", text.encode())
        else:
            rows.append(f"{name}\t{text}\n")
    if rows:
        _write(root / "labels.txt", "".join(rows).encode())
    return root


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
