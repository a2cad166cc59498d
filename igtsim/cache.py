"""Where compiled code is kept between runs, and how."""

import contextlib
import hashlib
import os
import tempfile
import uuid
from functools import cache
from pathlib import Path

import platformdirs

_LOCK_SECONDS = 10
_CHECKSUM = hashlib.sha256().digest_size
# Held until the process ends, when it removes itself.
_temporary: list[tempfile.TemporaryDirectory[str]] = []


def make_writable_folder(folder: Path) -> None:
    """Or raises OSError. On Windows, `tempfile` would try new names for hours in a folder that cannot be written."""
    folder.mkdir(parents=True, exist_ok=True)
    probe = folder / f".{uuid.uuid4().hex}"
    probe.touch(exist_ok=False)
    probe.unlink()


@cache
def cache_folder() -> Path:
    """`IGTSIM_CACHE`, else the user's cache folder, else (on a read-only system) a folder for this process."""
    folder = Path(os.environ.get("IGTSIM_CACHE") or platformdirs.user_cache_dir("igtsim"))
    try:
        make_writable_folder(folder)
    except OSError:
        _temporary.append(tempfile.TemporaryDirectory(prefix="igtsim-"))
        os.environ["IGTSIM_CACHE"] = _temporary[0].name  # for this process's workers
        return Path(_temporary[0].name)
    return folder


def recall(path: Path) -> bytes | None:
    """What `keep` wrote, or None if it is missing or damaged. Damaged machine code could crash, or compute nonsense."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    return stored[_CHECKSUM:] if hashlib.sha256(stored[_CHECKSUM:]).digest() == stored[:_CHECKSUM] else None


def keep(path: Path, content: bytes) -> None:
    """Whole or not at all. What cannot be kept is only made again next time."""
    from filelock import FileLock

    with contextlib.suppress(OSError, NotImplementedError):  # the second, where a file system has no locks
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name("lock"), timeout=_LOCK_SECONDS):
            partial = path.with_name("partial")
            partial.write_bytes(hashlib.sha256(content).digest() + content)
            partial.replace(path)
