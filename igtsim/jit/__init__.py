"""The compiler's options, and every use of numba's internals, which is why `pyproject.toml` bounds its version."""

import inspect
import pickle
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import llvmlite
import numba
import numpy as np
from numba.core import caching, cgutils, event, serialize
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.extending import intrinsic as intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

from igtsim.cache import cache_folder, keep, recall
from igtsim.errors import InputError
from igtsim.seeds import digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets loops use vector instructions. NaN and infinity keep their meaning.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}
_COMPILED = numba.core.dispatcher.Dispatcher, numba.core.extending._Intrinsic

# For code that writes LLVM instructions itself.
types, variable, if_unlikely = numba.types, cgutils.alloca_once_value, cgutils.if_unlikely
variables, for_range, for_range_slice = cgutils.alloca_once, cgutils.for_range, cgutils.for_range_slice
get_or_insert_function = cgutils.get_or_insert_function
recorded_compilations = partial(event.install_recorder, "numba:compile")


def array_fields(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """The `data` and `shape` of an intrinsic's array argument."""
    return context.make_array(kind)(context, builder, array)


class VectorType(numba.types.Type):
    """A numba type for values of an LLVM vector type."""

    def __init__(self, layout: Any) -> None:
        self.layout = layout
        super().__init__(str(layout))


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.layout))


def vector_operator(symbol: Any, generate: Callable[..., Any]) -> None:
    """Gives an operator a meaning between two vectors, or a vector and a plain number."""

    def result(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, VectorType)), None)

    type_callable(symbol)(lambda context: result)
    for kinds in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(symbol, *kinds)(generate)


def compiled(function: Function) -> Function:
    """Compile on first use and keep the result on disk.

    The cache notices edits to this package, to the function's own file, and to the files of compiled functions that its
    module has imported by name. So a compiled function calls no others.
    """
    if numba.config.DISABLE_JIT:
        return _needs_the_compiler  # type: ignore[return-value]
    dispatcher = numba.njit(fastmath=_FAST_MATH, error_model="numpy", no_cfunc_wrapper=True, nogil=True)(function)
    dispatcher._cache = _DiskCache(function)
    return dispatcher


def inlined(function: Function) -> Function:
    """For a compiled function's small helpers, which LLVM then merges into it. They allocate nothing."""
    private = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(fastmath=_FAST_MATH, error_model="numpy", forceinline=True, **private)(function)


def _needs_the_compiler(*_: Any) -> NoReturn:
    raise InputError("NUMBA_DISABLE_JIT is set, and igtsim's models run only as compiled code. Unset it.")


class _DiskCache(caching.NullCache):
    """A folder for each kind of processor, and a file for each compiled function.

    numba's own cache numbers its files through an index, so processes that write at once can swap their code.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._source = function, digest(*sorted(map(_source_digest, _files(function, set()))))

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # all that loading needs: numba's own cache also imports the rest of the compiler
        stored = recall(self._path(signature, context.codegen()))
        return None if stored is None else CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses, which hold in this process alone
            keep(self._path(signature, result.codegen), serialize.dumps(result._reduce()))

    def _path(self, signature: Any, codegen: Any) -> Path:
        function, processor = self._function, codegen.magic_tuple()
        captured = serialize.dumps([cell.cell_contents for cell in function.__closure__ or ()])
        code = function.__module__, function.__qualname__, function.__code__.co_firstlineno, self._source, captured
        tools = sys.version, numba.__version__, llvmlite.__version__, np.__version__, _own_digest()
        return cache_folder() / f"cpu-{digest(processor)[:12]}" / digest(code, tools, str(signature))


def _files(function: Callable[..., Any], found: set[str]) -> set[str]:
    """Its own, and those of all that it may call."""
    if (file := inspect.getfile(function)) not in found:
        found.add(file)
        for value in function.__globals__.values():
            if isinstance(value, _COMPILED) and hasattr(value, "py_func"):
                _files(value.py_func, found)
    return found


@cache
def _source_digest(file: str) -> str:
    return digest(Path(file).read_bytes())


@cache
def _own_digest() -> str:
    return digest(*(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
