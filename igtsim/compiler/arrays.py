"""Lets numpy's and scipy's functions work on symbols, and on arrays of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from igtsim.compiler.functions import ELEMENTWISE


class SeenByNumpy:
    """What has no entry in `ELEMENTWISE` is left to numpy, which uses the operators of each element."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc.__name__ in ELEMENTWISE:
            ufunc = np.frompyfunc(_on_elements(ufunc), ufunc.nin, 1, identity=None)
        elif not any(loop.startswith("O") for loop in ufunc.types):
            raise TypeError(f"ufunc '{ufunc.__name__}' not supported")  # as numpy words it
        if given := options.get("out"):
            options["out"] = tuple(map(_plain, given))
        result = getattr(ufunc, method)(*map(_plain, inputs), **options)
        return given[0] if given else watched(result)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        arguments = tuple(_plain(a).view(SymbolArray) if isinstance(a, SeenByNumpy) else a for a in arguments)
        return watched(np.empty(0).__array_function__(function, (np.ndarray,), arguments, options))


class SymbolArray(SeenByNumpy, np.ndarray):
    """An array of symbols and numbers."""


def watched(value: Any) -> Any:
    if not (isinstance(value, np.ndarray) and value.dtype == object):
        return value
    return value.view(SymbolArray) if value.ndim else value.item()


def _plain(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, SeenByNumpy) else value


def _on_elements(ufunc: Any) -> Callable[..., Any]:
    def apply(*elements: Any) -> Any:
        if any(isinstance(element, SeenByNumpy) for element in elements):
            return ELEMENTWISE[ufunc.__name__](*elements)
        return float(ufunc(*map(float, elements)))

    return apply
