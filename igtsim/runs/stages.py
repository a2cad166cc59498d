"""A run's two stages: the cases that stand alone, then those that start from their results."""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from igtsim.bench.bench import Bench
from igtsim.core.population.steps import Resources
from igtsim.seeds import digest
from igtsim.studies.frame.result import Tables
from igtsim.studies.frame.study import Study, Unit
from igtsim.workers import Case, Crew, Execution, Outcome, Rows, Store, run_cases


@dataclass(frozen=True)
class LaterCase(Case):
    """It is not run as it is, but as its study completes it."""

    study: Study
    bench: Bench
    unit: Unit
    resources: Resources


def as_cases(prefix: str, study: Study, bench: Bench, units: Sequence[Unit], shared: Resources) -> Iterator[Case]:
    """Long cases get threads in proportion to their guessed time, and each a folder for its steps."""
    totals = [sum(unit.seconds for unit in units if unit.later == later) for later in (False, True)]
    for unit in units:
        key, own = prefix + unit.key, shared
        if unit.seconds:
            threads = math.ceil(shared.threads * (unit.seconds / totals[unit.later]))
            own = Resources(threads, shared.folder and shared.folder / digest(key, unit.inputs))
        yield _as_case(key, study, bench, unit, own)


def _as_case(key: str, study: Study, bench: Bench, unit: Unit, resources: Resources) -> Case:
    function, given = type(study).case, (study, bench, unit.case)
    work = partial(_long_case, function, *given, resources) if unit.seconds else partial(function, *given)
    return (
        LaterCase(key, unit.inputs, work, study, bench, unit, resources) if unit.later else Case(key, unit.inputs, work)
    )


def _long_case(work: Callable[..., Rows], study: Study, bench: Bench, case: object, resources: Resources) -> Rows:
    rows = work(study, bench.having(resources), case)
    if resources.folder:
        shutil.rmtree(resources.folder, ignore_errors=True)
    return rows


def run_stages(
    studies: Sequence[Sequence[Case]],
    execution: Execution,
    store: Store | None,
    warm_up: Callable[[], None],
    crew: Crew,
) -> Outcome:
    total = sum(map(len, studies))
    first = [case for cases in studies for case in cases if not isinstance(case, LaterCase)]
    outcome = run_cases(first, _counting(execution, 0, total), store, warm_up, crew)
    if later := [case for cases in studies for case in _ready(cases, outcome)]:
        more = run_cases(later, _counting(execution, total - len(later), total), store, warm_up, crew)
        outcome.results |= more.results
        outcome.failures |= more.failures
        outcome.cpu_seconds |= more.cpu_seconds
        outcome.reused += more.reused
    return outcome


def _counting(execution: Execution, before: int, total: int) -> Execution:
    progress = execution.progress
    return replace(execution, progress=progress and (lambda done, _: progress(before + done, total)))


def _ready(cases: Sequence[Case], outcome: Outcome) -> Iterator[Case]:
    later = [case for case in cases if isinstance(case, LaterCase)]
    if later and (rows := joined_rows(outcome.results.get(case.key, {}) for case in cases)):
        completed = later[0].study.hand_over(rows)
        for case in later:
            if (whole := completed(case.unit.case)) is not None:
                unit = case.unit._replace(case=whole, later=False)
                yield _as_case(case.key, case.study, case.bench, unit, case.resources)


def joined_rows(results: Iterable[Rows]) -> Tables:
    rows: Rows = defaultdict(list)
    for result in results:
        for name, new in result.items():
            rows[name] += new
    return {name: pd.DataFrame(rows.pop(name)) for name in list(rows)}
