"""The versions that a result was made with."""

import platform
from importlib.metadata import version

from lstmcore.tessformat import installed

PACKAGES = ("lstmcore", "numpy", "numba", "llvmlite", "pillow", "h5py", "snakemake")


def versions() -> dict[str, str | None]:
    """Name the version of each program that can change a model or its figures."""
    tesseract = installed.version()
    return {
        **{package: version(package) for package in PACKAGES},
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "tesseract": ".".join(map(str, tesseract)) if tesseract else None,
    }
