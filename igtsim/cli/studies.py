"""The commands that run cases and write a result folder."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from igtsim.cli import options

if TYPE_CHECKING:
    from igtsim.bench.bench import Bench
    from igtsim.studies.plan import Plan
    from igtsim.workers import Crew


@click.command()
@options.models
@click.option("--fault", metavar="NAME[=SIZE]", help="Plant one that the suite must catch, such as narrow=0.1.")
@click.option("--likelihoods", metavar="FILE", help="Log-likelihoods from another program, for your models to match.")
@options.running
@options.method
def validate(models: str | None, fault: str | None, likelihoods: str | None, seed: int | None, **rest: Any) -> int:
    """Run the built-in validation suite."""
    running = _take_running(rest, "validate")
    from igtsim.api import suite

    return _execute(*suite(models, fault, seed, rest, likelihoods), **running)


@click.command()
@click.argument("studies", metavar="STUDY.toml…", nargs=-1, required=True, type=options.PATH)
@options.running
@options.method
def run(studies: tuple[Path, ...], seed: int | None, **rest: Any) -> int:
    """Run the studies in study files. Options win over the files."""
    running = _take_running(rest, studies[0].stem if len(studies) == 1 else "run")
    from igtsim.api import plans_of

    return _execute(plans_of(studies, seed, rest), None, **running)


@click.command()
@options.sample
@click.option("--reference", metavar="GROUP", help="The group that the others are compared with.  [default: all pairs]")
@options.hypotheses
@click.option("--posterior", "posteriors", metavar="ID", multiple=True, help="Plot and save these draws. Repeatable.")
@options.regressors
@click.option("--cross-check", type=int, metavar="N", help="Check N participants by brute force and Savage–Dickey.")
@options.reading
@options.running
@options.method
def compare(posteriors: tuple[str, ...], **rest: Any) -> int:
    """Fit the models to real participants, from files and folders, and compare them."""
    return _analyse("compare", posteriors=list(posteriors) or None, **rest)


@click.command()
@options.sample
@options.joined(
    "--effects",
    "NAME,…",
    "Columns, age.w for one parameter, A:B for an interaction, or none.  [default: group and session, if any]",
)
@options.hypotheses
@click.option("--sensitivity", is_flag=True, default=None, help="Also fit under four other assumptions, and compare.")
@options.joined("--reference", "GROUP", "The group or session that the others are compared with.  [default: the first]")
@options.pairs("--population-prior", "population_priors", "mu|sigma|effect=PRIOR", "Such as effect=norm(0,0.5).")
@options.correlations
@click.option("--mixture", is_flag=True, default=None, help="Also let each person follow any one of the models.")
@click.option("--shares", metavar="COLUMN", help="Test whether these groups follow different models of the mixture.")
@click.option("--spreads", metavar="COLUMN", help="Test whether people differ more in one of these groups.")
@click.option("--target-se", type=float, help="The error to reach, in log evidence.  [default: by model and sample]")
@options.regressors
@click.option("--effort", type=float, help="Multiplies the draws aimed at, and the limit on work.  [default: 1]")
@click.option("--no-evidence", is_flag=True, help="Give the posterior alone, which is a little quicker.")
@click.option(
    "--replicates", type=int, metavar="R", help="Test the effects on 2R simulated samples like yours. Try 50."
)
@options.reading
@options.running
def hierarchical(no_evidence: bool, **rest: Any) -> int:
    """Fit each model to a whole sample, with effects of groups, sessions and covariates, and compare the models."""
    return _analyse("hierarchical", evidence=False if no_evidence else None, **rest)


def _analyse(kind: str, data: tuple[Path, ...], models: str | None, seed: int | None, **rest: Any) -> int:
    running = _take_running(rest, kind)
    from igtsim.api import sample_plan
    from igtsim.models.catalogue import builtin_models

    if models and (stray := [path for path in data if not path.exists() and str(path) in builtin_models()]):
        flag = " --regressors takes no value, and covers every model that is fitted." * bool(rest.get("regressors"))
        joined = f"--models {models.strip(',')},{stray[0]}"
        raise click.UsageError(f"{stray[0]} is not a file.{flag} Join the models with commas and no spaces: {joined}")
    return _execute([sample_plan(kind, [str(path) for path in data], models, seed, rest)], None, **running)


def _take_running(given: dict[str, Any], name: str) -> dict[str, Any]:
    """Starts the first worker, which then loads its libraries while this process loads its own and reads the data."""
    from igtsim.workers import Crew, Execution, most_local_workers

    running = {key: given.pop(key) for key in ("out", "jobs", "scheduler", "overwrite", "dry_run")}
    crew = click.get_current_context().with_resource(Crew("igtsim.runs.pipeline"))
    if most_local_workers(Execution(running["jobs"], running["scheduler"])) > 1 and not running["dry_run"]:
        crew.hire(1)
    return running | {"out": running["out"] or Path(f"igtsim-{name}"), "crew": crew}


def _execute(
    plans: Sequence[Plan],
    bench: Bench | None,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    overwrite: bool,
    dry_run: bool,
    crew: Crew,
) -> int:
    from igtsim.bench.bench import Bench
    from igtsim.runs.pipeline import execute
    from igtsim.runs.report import verdict
    from igtsim.workers import Execution

    for plan in plans:
        for note in getattr(plan.variants[0].study, "notes", ()):
            click.echo(note)
    if dry_run:
        return _describe(plans, jobs)
    with _progress_bar() as progress:
        results = execute(plans, bench or Bench(), Execution(jobs, scheduler, progress), out, overwrite, crew)
    headline, _, details = verdict(results)
    click.echo("\n".join([headline, *(f"  {detail}" for detail in details), f"Report: {out / 'report.html'}"]))
    if "regressors" in results:
        click.echo(f"Regressors: {out / 'regressors.csv'}")
    return 3 if len(results["failures"]) else 0 if results.passed else 1


def _describe(plans: Sequence[Plan], jobs: int | None) -> int:
    from igtsim.runs.dry_run import size_of
    from igtsim.workers.cores import usable_cores

    sizes, workers = size_of(plans), jobs or usable_cores()
    for row in sizes.itertuples():
        click.echo(f"{row.study}{f' ({row.setting})' if row.setting else ''}: {row.fits:,} fits in {row.cases:,} cases")
    seconds = sizes["cpu_seconds"].sum() / workers
    amount, unit = (
        (seconds, "s") if seconds < 100 else (seconds / 60, "min") if seconds < 6000 else (seconds / 3600, "h")
    )
    click.echo(f"In all {sizes['fits'].sum():,} fits: about {max(amount, 1):.0f} {unit} with --jobs {workers}.")
    return 0


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    from tqdm import tqdm

    bars: list[tqdm] = []

    def progress(done: int, total: int) -> None:
        if not bars:  # in a log file, a line now and then is enough
            pause = 0.2 if sys.stderr.isatty() else 30
            bars.append(tqdm(total=total, initial=done, unit="case", leave=False, mininterval=pause, delay=pause))
        bars[0].update(done - bars[0].n)

    try:
        yield progress
    finally:
        for bar in bars:
            bar.close()
