"""Whether a hierarchical evidence's reported error holds: its spread over seeds, on real data."""

import time

import numpy as np
import pandas as pd

import igtsim
from igtsim.bench.bench import Bench
from igtsim.bench.link import Link
from igtsim.core.population.fitting import default_target_se
from igtsim.models.catalogue import LEARNING_MODELS
from igtsim.population.analysis import Mixture
from igtsim.population.design import Design
from igtsim.population.effects import summary
from igtsim.population.priors import PopulationPriors
from igtsim.reading import read_trials
from igtsim.reporting.blocks import Section, Table
from igtsim.tables import write_table

SEEDS = 20
ALLOWED = (0.7, 1.4)


def fits_of(names, controls):
    """A row for each seed, and the population's posterior means with their errors."""
    games, models = [game.trials for game in read_trials(controls).games], list(map(igtsim.get_model, names))
    sessions, design = np.ones(len(games), int), Design(len(games))
    mixture = Mixture([PopulationPriors().analysis(Link(model), sessions, design) for model in models])
    target_se = default_target_se(max(len(model.free) for model in models), len(games), len(models))
    for seed in range(1, 1 + SEEDS):
        start = time.process_time()
        fit = mixture.fit(Bench(), games, np.random.default_rng(seed), target_se)[0].fit
        seconds, draws = time.process_time() - start, fit.parts[0].populations
        means = pd.DataFrame(map(summary, [*draws.mu, *draws.sigma]))
        row = {"model": mixture.name, "seed": seed, "seconds": seconds, "warning": fit.warning or fit.evidence.warning}
        yield row | fit.evidence._asdict() | {"rhat": fit.checks.rhat, "chain_ess": fit.checks.ess}, means


def test_the_spread_over_seeds_is_the_reported_error(controls, publish):
    fits, rows = [], []
    smaller = sorted(set(LEARNING_MODELS) - {"vpp"})
    for names in [*([name] for name in smaller), ["ev", "wsls"], ["vpp"]]:
        each, means = zip(*fits_of(names, controls), strict=True)
        fits.append(own := pd.DataFrame(each))
        reported, spread = np.sqrt((own["se"] ** 2).mean()), own["log_evidence"].std()
        means = pd.concat(means).groupby(level=0)
        of_means = (means["mean"].std() / means["mcse"].apply(lambda errors: np.sqrt((errors**2).mean()))).median()
        counts = len(own), int((own["warning"] != "").sum()), own["seconds"].median(), own["seconds"].max()
        level = f"{own['log_evidence'].mean():.3f}"
        rows.append(("+".join(names), level, spread, reported, spread / reported, of_means, *counts))
        print(rows[-1], own.drop(columns=["doubt", "draws"]).to_string(), sep="\n", flush=True)
    columns = ["model", "mean log evidence", "spread", "reported error", "ratio", "ratio for means"]
    columns += ["seeds", "flagged", "median CPU s", "most CPU s"]
    table = pd.DataFrame(rows, columns=columns)
    caption = (
        f"The 48 controls of ahn2014, by default. {SEEDS} seeds leave a ratio uncertain by 16%. 'Ratio for means' is "
        "the same for the posterior means of μ and σ: the median over parameters."
    )
    verdict = (
        f"The spread of a log evidence is {table['ratio'].min():.2f} to {table['ratio'].max():.2f} times its reported "
        f"error. Of {table['seeds'].sum()} fits, {table['flagged'].sum()} were flagged."
    )
    folder = publish(
        "The errors of hierarchical evidences", verdict, [Section("By model", [], [Table(table, caption)])]
    )
    write_table(pd.concat(fits), folder / "fits.csv")
    assert table["ratio"].between(*ALLOWED).all()
