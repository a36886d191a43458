"""Running the installed Tesseract on one page."""

import os
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

from lstmcore.errors import InputError, LstmcoreError
from lstmcore.tessformat import installed

TIMEOUT_SECONDS = 600
_CREDIBLE_DPI = range(70, 2401)  # Tesseract estimates any other.


def require_tesseract() -> installed.Version:
    """Return the installed version, or say that pages need one."""
    version = installed.version()
    if version is None or version < (4,):
        raise LstmcoreError(
            "Whole pages need Tesseract 4 or later, and there is none on PATH. Install it "
            "(on Debian and Ubuntu: apt install tesseract-ocr), or give images of single lines."
        )
    return version


def run(image: Image.Image, name: object, model: Path, mode: int, hocr: bool = False) -> str:
    """Return the text or the hOCR of a page in a segmentation mode. `name` is for messages."""
    require_tesseract()
    with tempfile.TemporaryDirectory(prefix="lstmcore-") as folder:
        # Under a fixed name, because Tesseract takes a + or ~ in a language's name for syntax.
        Path(folder, "model.traineddata").symlink_to(model.absolute())
        image.save(Path(folder, "page.tif"), compression="raw", dpi=(_dpi(image),) * 2)
        command = ["tesseract", "page.tif", "-", "--psm", str(mode)]
        command += ["--tessdata-dir", ".", "-l", "model"]
        command += ["-c", "tessedit_create_hocr=1"] if hocr else []
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            cause = f"Tesseract did not finish in {TIMEOUT_SECONDS} seconds"
            raise InputError(name, cause, "Crop the scan to its text, or leave it out.") from error
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[-300:]
        cause = f"Tesseract failed with status {done.returncode} ({said})"
        raise InputError(name, cause, "Check that `tesseract` can read this page.")
    return done.stdout.decode(errors="replace")


def _dpi(image: Image.Image) -> int:
    """Return the resolution that Tesseract would find in the file, or 1, which it ignores."""
    if image.info.get("jfif_unit") == 0:
        return 1  # Pillow would take it from the EXIF data, which Tesseract does not read.
    dpi = float(image.info.get("dpi", (1, 1))[1])
    return round(dpi) if _CREDIBLE_DPI.start <= dpi + 0.5 < _CREDIBLE_DPI.stop else 1
