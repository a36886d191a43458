"""How kernels are compiled and where their machine code is kept.

Numba's own cache notices edits to a kernel's file but not to the files it calls into. So each
package of kernels gets a cache folder that is named after its sources and the modules they import.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.registry import cpu_target

ROOM_FOR_KERNELS = 4 << 20  # bytes

# Without Numba's runtime a kernel counts no references, and cannot allocate by accident.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_KERNELS: list[Any] = []


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call from Python and cache. It runs without the GIL and cannot allocate."""
    with _cache_for(function):
        compiled = numba.njit(nogil=True, cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    _KERNELS.append(compiled)
    return cast(Function, compiled)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels of the same package call."""
    compiled = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def callback(function: Callable[..., None], signature: Any) -> Any:
    """Compile now and cache a function that kernels call through its `address`."""
    with _cache_for(function):
        return numba.cfunc(signature, cache=True, **_OPTIONS)(function)


def prepare_compiler() -> None:
    """Fill Numba's tables now, which it otherwise does before it loads the first kernel."""
    cpu_target.target_context.refresh()


def cached_signatures(function: Callable[..., Any]) -> list[Any]:
    """List those for which a plain function's machine code is in the cache.

    Numba has no public way to ask. If its own changes, each job loads its kernels itself.
    """
    with _cache_for(function), suppress(AttributeError):
        return [signature for signature, *_ in FunctionCache(function)._cache_file._load_index()]
    return []


def load_cached_kernels() -> Iterator[None]:
    """Load one kernel of the imported modules at each turn. Nothing is compiled."""
    for compiled in _KERNELS:
        for signature in cached_signatures(compiled.py_func):
            compiled.compile(signature)
            yield


@contextmanager
def _cache_for(function: Callable[..., Any]) -> Iterator[None]:
    before = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent, before)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = before


@cache
def _cache_folder(package: Path, chosen: str) -> str:
    """Take NUMBA_CACHE_DIR, else the user's cache folder, else one that lasts for this process."""
    root = Path(chosen or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lstmcore"
    folder = root / f"{package.name}-{_digest(package)}"
    try:
        if not folder.is_dir():
            root.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=root) as probe:
                probe.write(bytes(ROOM_FOR_KERNELS))
            folder.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return str(Path(_private_folder().name) / folder.name)
    return str(folder)


def _digest(package: Path) -> str:
    """Hash all that the machine code depends on. Unlike nodes of a cluster then share no folder."""
    sources = b"".join(source.read_bytes() for source in sorted(package.glob("*.py")))
    modules = sorted(set(re.findall(rb"^from lstmcore\.([\w.]+) import", sources, re.MULTILINE)))
    files = (Path(__file__).parent / f"{name.decode().replace('.', '/')}.py" for name in modules)
    imported = b"".join(file.read_bytes() for file in files if file.exists())
    machine = f"{numba.__version__} {get_host_cpu_features()}".encode()
    return hashlib.sha256(sources + imported + machine).hexdigest()[:16]


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="lstmcore-")
