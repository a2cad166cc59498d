"""Local workers that serve a whole run: they start while it is being prepared, and stay to draw its report."""

import importlib
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Self

from igtsim.cache import cache_folder
from igtsim.workers.batches import Errand
from igtsim.workers.local_workers import LocalWorkers

_TICK_SECONDS = 0.25


class Crew:
    """It has no process until `hire`. Each new worker at once imports the module `preload`."""

    def __init__(self, preload: str | None = None) -> None:
        self._first = Errand.of(partial(importlib.import_module, preload)) if preload else None
        self._workers: LocalWorkers | None = None
        self._path: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def hire(self, size: int) -> LocalWorkers:
        """At least this many."""
        if self._path != sys.path:  # those that started earlier would not find what has been added since
            self.close()
        if self._workers is None:
            cache_folder()  # where it is a temporary one, the workers must inherit its name
            self._workers, self._path = LocalWorkers(0), list(sys.path)
        while self._workers.size < size:
            self._workers.add(self._first)
        return self._workers

    def close(self) -> None:
        workers, self._workers = self._workers, None
        if workers:
            workers.close()

    def prepare(self, for_map: Callable[[], object]) -> None:
        """Has the idle workers call this, since `map` is going to use them."""
        if self._workers:
            for _ in range(self._workers.size):
                self._workers.submit(None, Errand.of(for_map))

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """As the built-in one, for a function without side effects. The workers, if there are any, start on it now."""
        if not self._workers:
            return map(function, items)
        calls = [partial(function, item) for item in items]
        for ticket, call in enumerate(calls):
            self._workers.submit(ticket, Errand.of(call))
        return _gathered(self._workers, calls)


def _gathered(workers: LocalWorkers, calls: list[partial[Any]]) -> Iterator[Any]:
    """A call that failed in a worker is made again here, where its error can be raised."""
    answers: dict[int, object] = {}
    while len(answers) < len(calls):
        if received := workers.receive(_TICK_SECONDS):
            answers[received[0]] = received[1]
    for ticket, call in enumerate(calls):
        answer = answers.pop(ticket)
        yield pickle.loads(answer) if isinstance(answer, bytes) else call()
