"""The compiler's options, and every use of numba's internals, which is why `pyproject.toml` bounds its version."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba
from numba.core import cgutils, event
from numba.extending import intrinsic as intrinsic

from igtsim.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets loops use vector instructions. NaN and infinity keep their meaning.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}

# For code that writes LLVM instructions itself.
types, variable, if_unlikely = numba.types, cgutils.alloca_once_value, cgutils.if_unlikely
for_range, for_range_slice = cgutils.for_range, cgutils.for_range_slice
get_or_insert_function = cgutils.get_or_insert_function
recorded_compilations = partial(event.install_recorder, "numba:compile")


def array_fields(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """The `data` and `shape` of an intrinsic's array argument."""
    return context.make_array(kind)(context, builder, array)


def compiled(function: Function) -> Function:
    """Compile on first use and keep the result on disk.

    numba notices edits to the function's own file only, so a compiled function calls no other file's.
    """
    elsewhere = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder() / "numba")
    try:
        return numba.njit(cache=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    finally:
        numba.config.CACHE_DIR = elsewhere
