"""Train Tesseract LSTM models from line images, and read lines with them.

The names below are imported on first use, so that `import lstmcore` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lstmcore.api import Grid, LstmcoreError, Reader, evaluate, load_model, recognize

__all__ = ["Grid", "LstmcoreError", "Reader", "evaluate", "load_model", "recognize"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'lstmcore' has no attribute {name!r}")
    return getattr(import_module("lstmcore.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
