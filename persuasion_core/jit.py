"""How every numba kernel is compiled and cached."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba

# Reordering sums lets loops use vector instructions. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk where that is safe."""
    compiled = numba.njit(**_OPTIONS)(function)
    source = Path(function.__code__.co_filename)
    if folder := _cache_folder(source.parent):
        # numba takes the folder from a global setting, at the moment that caching is switched on.
        config: Any = numba.config
        users_folder, config.CACHE_DIR = config.CACHE_DIR, folder
        compiled.enable_caching()
        config.CACHE_DIR = users_folder
    return cast(Function, compiled)


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. Without a Python entry point it compiles sooner.

    Inlining it spares numba counting the references to its arrays on each call.
    """
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


@cache
def _cache_folder(package: Path) -> str | None:
    """A private folder named after the package's source, or None when there is no safe one.

    numba misses an edit to a function or a constant in another file, hence the hash. It covers all that a
    model may import: its own package, and the modules at the top. numba cannot cache from an archive.
    """
    if not package.is_dir():
        return None
    sources = sorted([*Path(__file__).parent.glob("*.py"), *package.glob("*.py")])
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    for root in _cache_roots():
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        # Cached code is executed, so nobody else may be able to write it.
        if root.stat().st_uid == os.getuid() and os.access(root, os.W_OK):
            return str(root / f"{package.name}-{digest}")
    return None


def _cache_roots() -> list[Path]:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    chosen = Path(os.environ.get("NUMBA_CACHE_DIR") or home) / "persuasion"
    return [chosen, Path(tempfile.gettempdir()) / f"persuasion-{os.getuid()}"]
