"""Tells one copy of igtsim's code from another."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from igtsim.cache import cache_folder, keep, recall
from igtsim.imports import reached

_PACKAGE = Path(__file__).parents[1]
_COMPUTING_SUFFIXES = {".py", ".stan", ".toml"}


@cache
def code_digest() -> str:
    """A hash of the package's source files, the same wherever they are installed."""
    return _digest_of_all()


def _digest_of_all() -> str:
    return _digest(path for path in _PACKAGE.rglob("*") if path.suffix in _COMPUTING_SUFFIXES)


def reached_code_digest(modules: Iterable[str]) -> str:
    """A hash of these modules of igtsim, of all that they import, and of the Stan programs.

    Following the imports takes longer than fitting a person, so the answer is kept for this copy of the code.
    """
    modules = sorted(modules)
    note = cache_folder() / "reached" / hashlib.sha256(repr((_digest_of_all(), modules)).encode()).hexdigest()[:32]
    if known := recall(note):
        return known.decode()
    files = reached(modules, lambda name: name.startswith("igtsim.")).values()
    keep(note, (found := _digest([*filter(None, files), *_PACKAGE.rglob("*.stan")])).encode())
    return found


def _digest(files: Iterable[Path]) -> str:
    names = (path.relative_to(_PACKAGE) for path in files)
    digest = hashlib.sha256()
    for name in sorted(name.as_posix() for name in names if not any(part[0] == "." for part in name.parts)):
        digest.update(f"{name}\0{(_PACKAGE / name).read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()[:16]
