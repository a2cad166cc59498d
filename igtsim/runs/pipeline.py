"""Plans to cases, to rows, to tables and gates, to the result folder."""

import json
import platform
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import pandas as pd

from igtsim import __version__
from igtsim.bench import stan_sampler
from igtsim.bench.bench import Bench
from igtsim.bench.estimator import UNKNOWN_RELIABILITY, Estimator
from igtsim.core.population.steps import ALONE, Resources
from igtsim.errors import InputError, RunError
from igtsim.models.model import Model
from igtsim.models.parameter import describe_distribution
from igtsim.runs.results import Results, mark_unfinished, save
from igtsim.runs.stages import as_cases, joined_rows, run_stages
from igtsim.seeds import digest
from igtsim.studies.frame.gates import Gate, judge, reliability_gate
from igtsim.studies.frame.result import SETTING, StudyResult, Tables
from igtsim.studies.frame.study import Study
from igtsim.studies.plan import Plan, Variant
from igtsim.studies.registry import report_module
from igtsim.workers import Case, Crew, Execution, Outcome, most_local_workers, open_store, reached_code_digest

MAX_CASES = 1_000_000
STEPS_FOLDER = ".igtsim-steps"  # of unfinished fits, in the result folder


def execute(
    plans: Sequence[Plan],
    bench: Bench,
    execution: Execution,
    out: Path | None,
    overwrite: bool,
    crew: Crew | None = None,
) -> Results:
    """`crew` may have workers that were started ahead. They are gone afterwards."""
    identity = _identity(plans, bench) if out else {}
    steps = out.absolute() / STEPS_FOLDER / digest(identity) if out and not execution.scheduler else None
    cases = all_cases(plans, bench, Resources(most_local_workers(execution) or 1, steps))
    everything = [case for group in cases.values() for case in group]
    prepare_stan(plans, here=not execution.scheduler)
    with (
        open_store(out, identity, everything, overwrite) if out else nullcontext() as store,
        crew or Crew(__name__) as crew,
    ):
        if out:
            mark_unfinished(out, overwrite)
        ready_to_draw = partial(_prepare_to_draw, [plan.variants[0].study.kind for plan in plans])
        if out and len(everything) == 1:  # it runs in this process, so a worker that was started ahead is idle
            crew.prepare(ready_to_draw)
        outcome = run_stages(list(cases.values()), execution, store, partial(bench.warm_up, used_models(plans)), crew)
        if out:
            shutil.rmtree(out / STEPS_FOLDER, ignore_errors=True)
        if out and len(everything) > 1:
            crew.prepare(ready_to_draw)
        results = _assemble(plans, cases, outcome, bench)
        if out:
            from igtsim.runs.report import write_pages

            save(results, out, overwrite, lambda results, folder: write_pages(results, folder, crew.map))
    return results


def _prepare_to_draw(kinds: Sequence[str]) -> None:
    from igtsim.reporting import pictures

    for kind in kinds:
        report_module(kind)
    pictures.warm_up()


def all_cases(plans: Sequence[Plan], bench: Bench, resources: Resources = ALONE) -> dict[tuple[str, str], list[Case]]:
    """By the name of the study and the label of its point in the sweep."""
    if len({plan.name.lower() for plan in plans}) < len(plans):
        raise InputError("Two study files have the same name, which names their folder. Rename one.")
    cases: dict[tuple[str, str], list[Case]] = {}
    total = 0
    for plan in plans:
        for variant in plan.variants:
            units = list(islice(variant.study.units(), MAX_CASES + 1 - total))
            if (total := total + len(units)) > MAX_CASES:
                raise InputError(f"{plan.name}: a run may have at most {MAX_CASES:,} cases. Split it.")
            own = as_cases(_prefix(plan, variant), variant.study, bench, units, resources)
            cases.setdefault((plan.name, variant.label), []).extend(own)
    return cases


def used_models(plans: Sequence[Plan]) -> list[Model]:
    studies = [variant.study for plan in plans for variant in plan.variants]
    return list({model.program.text: model for study in studies for model, _ in study.fitted_models()}.values())


def prepare_stan(plans: Sequence[Plan], here: bool) -> None:
    """Refuses what Stan cannot fit before any work. A cluster's workers compile for themselves."""
    fitted = [pair for plan in plans for variant in plan.variants for pair in variant.study.fitted_models()]
    models = [model for model, method in fitted if method.sampler == "stan"]
    for model in models:
        stan_sampler.program_for(model)
    if models and here:
        stan_sampler.prepare(models)


def _prefix(plan: Plan, variant: Variant) -> str:
    return f"{plan.name} ({variant.label})/" if variant.label else f"{plan.name}/"


def _identity(plans: Sequence[Plan], bench: Bench) -> dict[str, str]:
    studies = [variant.study for plan in plans for variant in plan.variants]
    modules = {type(part).__module__ for part in (bench, *studies)} | {"igtsim.workers.batches"}
    identity = {
        "igtsim's code": f"{__version__} ({reached_code_digest(modules)})",
        "the planted fault": bench.fault or "none",
    }
    for estimator in {(e.name, e.version): e for e in map(_estimator, studies) if e}.values():
        imports = estimator.imported_code()
        identity |= {f"the module {name}, which {estimator} uses,": state for name, state in imports.items()}
    models = [model for study in studies for model, _ in study.fitted_models()]
    identity |= {f"the starts of {model.name}": str(model.starts) for model in models if model.starts}
    for plan in plans:
        for variant in plan.variants:
            identity |= {_prefix(plan, variant) + key: value for key, value in variant.study.identity().items()}
    return identity


def _estimator(study: Study) -> Estimator | None:
    return getattr(getattr(study, "method", None), "estimator", None)


def _assemble(
    plans: Sequence[Plan], cases: dict[tuple[str, str], list[Case]], outcome: Outcome, bench: Bench
) -> Results:
    studies, gates, reliable = [], list[tuple[str, Gate]](), list[bool]()
    cpu_seconds = {}
    for plan in plans:
        parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
        for variant in plan.variants:
            study, own, name = variant.study, cases[plan.name, variant.label], _prefix(plan, variant)[:-1]
            cpu_seconds[name] = round(sum(outcome.cpu_seconds.get(case.key, 0.0) for case in own), 3)
            tables = study.tables(study.complete(bench, _rows(own, outcome)))
            gates += [(name, gate) for gate in study.gates(tables)]
            if study.gated and "fits" in tables and all(method.is_default for _, method in study.fitted_models()):
                reliable += tables["fits"]["reliable"].tolist()
            for key, table in tables.items():
                # A normaliser's `reliable` rests on its own weights.
                unknown = _estimator(study) and "reliable" in table and key != "complexity"
                parts[key].append(_labelled(_reliability_unknown(table) if unknown else table, variant))
        joined = {key: pd.concat(tables, ignore_index=True) for key, tables in parts.items()}
        settings = json.loads(json.dumps(plan.settings, default=_plain))
        studies.append(StudyResult(plan.name, study.kind, settings, list(variant.swept), joined))
    if reliable:
        gates.append(("all studies", reliability_gate(reliable.count(False), len(reliable))))
    failures = pd.DataFrame(list(outcome.failures.items()), columns=["case", "reason"])
    about = {
        "seed": plans[0].variants[0].study.seed,
        "fault": bench.fault or None,
        "versions": {"igtsim": __version__, "python": platform.python_version()}
        | {library: version(library) for library in ("numpy", "scipy", "numba", "pandas")},
        "cpu_seconds": cpu_seconds,
        "resolved": {_prefix(p, v)[:-1]: v.study.identity() for p in plans for v in p.variants},
    }
    return Results(studies, judge(gates), failures, about)


def _rows(cases: Sequence[Case], outcome: Outcome) -> Tables:
    if cases and not any(case.key in outcome.results for case in cases):
        raise RunError(f"Every case failed. The first, {cases[0].key}: {outcome.failures[cases[0].key]}")
    return joined_rows(outcome.results.pop(case.key, {}) for case in cases)


def _reliability_unknown(table: pd.DataFrame) -> pd.DataFrame:
    """A user's estimator can be seen to fail, but not to succeed."""
    unflagged = table["reliable"].astype(bool)
    table = table.assign(reliable=table["reliable"].astype("boolean").mask(unflagged))
    return table.assign(warning=table["warning"].mask(unflagged, UNKNOWN_RELIABILITY)) if "warning" in table else table


def _labelled(table: pd.DataFrame, variant: Variant) -> pd.DataFrame:
    if not variant.swept:
        return table
    labels = {key: value for key, value in variant.swept.items() if key not in table} | {SETTING: variant.label}
    return table.assign(**labels)[[*labels, *table.columns]]


def _plain(value: object) -> object:
    if isinstance(value, pd.DataFrame):
        return f"a table of {len(value):,} rows"
    if hasattr(value, "ppf"):
        return describe_distribution(value)
    return value.tolist() if hasattr(value, "tolist") else getattr(value, "__name__", None) or str(value)
