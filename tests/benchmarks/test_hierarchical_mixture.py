"""Two models mixed 70 to 30 in 100 simulated people: are the share and the memberships found?"""

import numpy as np
import pandas as pd

import igtsim
from igtsim.bench.bench import Bench
from igtsim.bench.link import Link
from igtsim.core.population.fitting import SHORT
from igtsim.population.analysis import Mixture
from igtsim.population.design import Design
from igtsim.population.fitted import over_fitted
from igtsim.population.priors import PopulationPriors
from igtsim.population.realistic import realistic
from igtsim.population.truth import TruePopulation, play_sample
from igtsim.reporting.blocks import Section, Table
from igtsim.task import SCHEDULES

PEOPLE, SHARE = 100, 0.7
# A right posterior is calibrated on populations from its prior. On any one fixed population it need not be.
FROM_PRIOR, REALISTIC = "populations from the prior", "realistic populations"
SAMPLES = {FROM_PRIOR: 12, REALISTIC: 8}


def fits_of(world):
    """Each sample's share, and its people's probabilities of following ORL."""
    models, bench = [igtsim.get_model(name) for name in ("orl", "pvl_delta")], Bench()
    analyses = [PopulationPriors().analysis(Link(model), np.ones(PEOPLE, int), Design(PEOPLE)) for model in models]
    follows = np.arange(PEOPLE) < SHARE * PEOPLE
    for seed in range(1, SAMPLES[world] + 1):
        rng, played = np.random.default_rng(seed), []
        for model, analysis in zip(models, analyses, strict=True):
            if world == FROM_PRIOR:
                truth = analysis.hierarchy.draw(1, rng)
            else:
                truth = TruePopulation.check(over_fitted({}, realistic(model), model)).draw(analysis, rng)
            played.append(play_sample(bench, analysis, truth, SCHEDULES["traditional"], 100, rng).games)
        games = [first if own else second for own, first, second in zip(follows, *played, strict=True)]
        fit = Mixture(analyses).fit(bench, games, rng, care=SHORT)[0].fit
        share = (seed, fit.shares[0].mean(), *np.quantile(fit.shares[0], [0.025, 0.975]), fit.warning)
        print(share, flush=True)
        yield share, pd.DataFrame({"seed": seed, "p": fit.memberships[0].mean(axis=(1, 2)), "follows": follows})


def calibration(people):
    """The people of a sample err together, so the error is at least that which the spread between samples gives."""
    rows = []
    for _, own in people.groupby(pd.cut(people["p"], [-1, 0.1, 0.3, 0.5, 0.7, 0.9, 2]), observed=True):
        gaps = own["follows"] - own["p"]
        variance = max((own["p"] * (1 - own["p"])).sum(), ((gaps - gaps.mean()).groupby(own["seed"]).sum() ** 2).sum())
        rows.append((len(own), own["p"].mean(), own["follows"].mean(), variance**0.5 / len(own)))
    return pd.DataFrame(rows, columns=["people", "probability", "right", "error"])


def test_shares_and_memberships(publish):
    sections, sentences, found = [], [], {}
    for world, count in SAMPLES.items():
        shares, people = zip(*fits_of(world), strict=True)
        shares = pd.DataFrame(shares, columns=["seed", "share", "lower", "upper", "warning"])
        table = calibration(pd.concat(people, ignore_index=True))
        held = ((shares["lower"] < SHARE) & (shares["upper"] > SHARE)).sum()
        found[world], surest = (held, table.eval("abs(right - probability) / error").max()), table.iloc[-1]
        sentences.append(
            f"With {world}, ORL's share of 70% is put at {shares['share'].mean():.1%} ± {shares['share'].sem():.1%}, "
            f"and the 95% interval holds it in {held} of {count} samples. Of those who are given a probability over "
            f"0.9 of following ORL, {surest['probability']:.3f} on average, {surest['right']:.1%} ± "
            f"{surest['error']:.1%} do."
        )
        blocks = [
            Table(shares, "In each sample, 70 people follow ORL and 30 PVL-Delta. The chains are short ones."),
            Table(table, "People by their probability of following ORL, and the share of them who do."),
        ]
        sections.append(Section(world.capitalize(), [], blocks))
    publish("A known mixture", " ".join(sentences), sections)
    held, gap = found[FROM_PRIOR]
    assert held >= SAMPLES[FROM_PRIOR] - 2 and gap < 4
