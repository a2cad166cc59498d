"""A hierarchical fit's effective draws a CPU second, beside those of the same model in NumPyro and in Stan."""

import os
import time

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from threadpoolctl import threadpool_limits

from igtsim.bench.bench import Bench
from igtsim.bench.link import Link
from igtsim.models.catalogue import builtin_models
from igtsim.population.design import Design
from igtsim.population.priors import PopulationPriors
from igtsim.reading import read_trials
from igtsim.reporting.blocks import Section, Table
from igtsim.stan import hierarchical as witness
from tests.benchmarks import numpyro_peer

WARMUP, KEPT = 300, 1200  # the peers' own 1,000 and 1,000 would spend more of their time in warm-up
WORTH, MOST_CHAINS, OUR_RUNS = 200, 40, 4


def ours(name, games, seed):
    analysis = PopulationPriors().analysis(Link(builtin_models()[name]), np.ones(len(games), int), Design(len(games)))
    with threadpool_limits(1):
        start, draws = time.process_time(), analysis.fit(Bench(), games, np.random.default_rng(seed)).part.populations
    return np.vstack([draws.mu, draws.sigma]), time.process_time() - start


def stan(name, games, warmup, kept, seed):
    before = sum(os.times()[2:4])
    chain = witness.sample_hierarchy(name, games, None, np.random.default_rng(seed), warmup, kept, correlated=True)
    return np.vstack([chain.mu, chain.sigma]), sum(os.times()[2:4]) - before


def race(peers, name, games):
    """Whichever has had less time runs another chain, until one is worth enough and the other has had as long."""
    chains, seconds, worth = {peer: [] for peer in peers}, dict.fromkeys(peers, 0.0), dict.fromkeys(peers, 0.0)
    while worth[peer := min(seconds, key=seconds.get)] < WORTH and len(chains[peer]) < MOST_CHAINS:
        draws, spent = peers[peer](name, games, WARMUP, KEPT, len(chains[peer]) + 1)
        chains[peer].append(draws)
        seconds[peer], worth[peer] = seconds[peer] + spent, least_ess(np.stack(chains[peer], axis=1))
        print(name, peer, len(chains[peer]), worth[peer], seconds[peer], flush=True)
    return {peer: (np.stack(own, axis=1), seconds[peer]) for peer, own in chains.items()}


def least_ess(draws):
    return float(array_stats.ess(draws).min())


def test_the_numpyro_models_are_ours(controls):
    games, rng = [game.trials for game in read_trials(controls).games], np.random.default_rng(0)
    for name, size in numpyro_peer.SIZES.items():
        model, unit = builtin_models()[name], rng.random((size, len(games))) / 2
        exact = Bench().likelihoods(model, games)(np.arange(len(games)), model.from_unit(unit).T[..., None].copy())
        assert np.allclose(numpyro_peer.log_likelihoods(name, unit, *numpyro_peer.arrays(games)), exact[:, 0], 0, 1e-3)


def test_speed(controls, publish):
    games, rows = [game.trials for game in read_trials(controls).games], []
    witness.prepare()
    for name in ("pvl_delta", "orl"):
        # Ours runs before and after the peers, so that a change of load falls on both. Its first run compiles.
        runs = [ours(name, games, seed) for seed in range(1 + OUR_RUNS)][1:]
        found = race({"NumPyro": numpyro_peer.sample, "Stan": stan}, name, games)
        runs += [ours(name, games, 1 + OUR_RUNS + seed) for seed in range(OUR_RUNS)]
        ess, seconds = np.array([(least_ess(draws), spent) for draws, spent in runs]).T
        rate, mine = ess.sum() / seconds.sum(), runs[0][0]
        error = np.std(ess - rate * seconds, ddof=1) / np.sqrt(len(runs)) / seconds.mean()
        rows.append((name, "igtsim", len(runs), ess.sum(), seconds.sum(), rate, error, 1.0, np.nan))
        for peer, (draws, spent) in found.items():
            gaps = mine.mean(axis=(1, 2)) - draws.mean(axis=(1, 2))
            gap = np.abs(gaps / np.hypot(array_stats.mcse(mine), array_stats.mcse(draws))).max()
            own = least_ess(draws) / spent
            rows.append((name, peer, draws.shape[1], least_ess(draws), spent, own, np.nan, rate / own, gap))

    columns = ["model", "sampler", "runs", "ESS", "CPU s", "ESS a second", "its error", "igtsim's multiple", "gap"]
    table = pd.DataFrame(rows, columns=columns)
    caption = (
        "The 48 controls, under the default model. The ESS is the least bulk ESS of μ and σ, and a peer's is uncertain "
        "by a fifth or more. The time includes warm-up, and not compilation. The peers run chains of "
        f"{WARMUP} + {KEPT:,} iterations until one's are worth {WORTH} draws and the other has had as much time. "
        "The gap is the largest between a peer's means and ours, in errors."
    )
    peers = table[table["sampler"] != "igtsim"]
    best = peers.loc[peers.groupby("model", sort=False)["ESS a second"].idxmax()]
    multiples = best[["igtsim's multiple", "sampler", "model"]].values
    words = [f"{multiple:,.0f} times {peer}'s under {name}" for multiple, peer, name in multiples]
    verdict = f"Against the faster peer, igtsim's effective draws a CPU second are {' and '.join(words)}."
    publish("The speed of a hierarchical fit", verdict, [Section("Beside the peers", [], [Table(table, caption)])])
    assert (best["ESS"] >= WORTH).all() and table["gap"].max() < 4
