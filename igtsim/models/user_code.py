"""Runs a Python file that the user named, for the model or method that it defines."""

import runpy
import traceback
from pathlib import Path
from typing import Any

from igtsim.errors import InputError


def load_definitions(reference: str, folder: Path) -> tuple[dict[str, Any], str]:
    """The names that `file.py` or `file.py:name` defines, and the name asked for (empty if none)."""
    file, _, name = reference.rpartition(":") if not reference.endswith(".py") else (reference, "", "")
    path = folder / file
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    try:
        # A module that cannot be imported, so that its functions travel to workers by value.
        definitions = runpy.run_path(str(path), run_name="igtsim_user_code")
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}. Mend the file.") from None
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}. Mend the file.") from None
    if name and name not in definitions:
        raise InputError(f"{path} does not define '{name}'. Check the name after the colon.")
    return definitions, name


def names_a_file(reference: str) -> bool:
    return reference.endswith(".py") or ".py:" in reference
