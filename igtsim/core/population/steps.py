"""How a fit's long steps are run: on several cores, and kept on disk, so that a stopped fit resumes.

A step is a function of a generator of its own. A fit that is run again takes the same steps in the same order, so it
gets the same results whether it reads them or works them out.
"""

import contextvars
import io
import itertools
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from igtsim.cache import keep, recall

Result = TypeVar("Result")


class Resources(NamedTuple):
    """They have no bearing on a fit's results."""

    threads: int = 1
    folder: Path | None = None  # for steps. It must be of these very data, settings and code.
    worth_keeping: float = 0.3  # seconds: a quicker step is worked out again


ALONE = Resources()


class Steps:
    def __init__(self, resources: Resources, rng: np.random.Generator) -> None:
        self.threads, self._resources, self._rng = resources.threads, resources, rng
        self._name, self._numbers = f"{rng.integers(2**63):x}", itertools.count()
        self._pool = ThreadPoolExecutor(max(self.threads - 1, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def take(self, step: Callable[[np.random.Generator], Sequence[Any]]) -> list[np.ndarray]:
        """The arrays that it returns. It must change nothing else."""
        folder, rng, start = self._resources.folder, self._rng.spawn(1)[0], time.monotonic()
        path = folder and folder / f"{self._name}-{next(self._numbers)}"
        if path and (stored := recall(path)):
            file = io.BytesIO(stored)
            return [np.load(file) for _ in range(np.load(file))]
        arrays = [np.asarray(each, order="C") for each in step(rng)]
        if path and time.monotonic() - start >= self._resources.worth_keeping:
            file = io.BytesIO()
            for each in (np.array(len(arrays)), *arrays):
                np.save(file, each)
            keep(path, file.getvalue())
        return arrays

    def spread(self, function: Callable[..., Result], *lists: Iterable[Any]) -> list[Result]:
        """As `map`, with the threads' help."""
        calls = list(zip(*lists, strict=True))
        results, waiting = dict[int, Result](), iter(range(len(calls)))

        def work() -> None:
            try:
                for number in waiting:
                    results[number] = function(*calls[number])
            finally:
                list(waiting)  # after an error or Ctrl-C, the others start nothing more

        count = min(self.threads, len(calls)) - 1
        helpers = [self._pool.submit(contextvars.copy_context().run, work) for _ in range(count)]
        work()
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(calls))]
