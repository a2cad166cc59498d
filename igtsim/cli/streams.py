"""Output that no encoding and no closed pipe can turn into a crash."""

import codecs
import errno
import io
import sys
from typing import Any

_PLAIN = str.maketrans({"−": "-", "–": "-", "×": "x", "…": "...", "±": "+/-", "∞": "inf", "≥": ">=", "≤": "<="})


class _Redirected(io.FileIO):
    def write(self, data: Any) -> int:
        """Once a reader such as `head` has left, the command goes on to its own exit status."""
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's word for it
                raise
            return len(data)


def _spelt_out(error: Any) -> tuple[str, int]:
    missing = error.object[error.start : error.end]
    return missing.translate(_PLAIN).encode("ascii", "backslashreplace").decode(), error.end


def make_output_safe() -> None:
    codecs.register_error("igtsim", _spelt_out)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or stream is not getattr(sys, f"__{name}__"):
            continue
        if stream.isatty():
            stream.reconfigure(errors="igtsim")
        else:
            file = io.BufferedWriter(_Redirected(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(file, stream.encoding, "igtsim", line_buffering=True))
