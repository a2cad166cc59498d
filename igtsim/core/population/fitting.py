"""The one function that fits a hierarchy, or a mixture of them. It draws in rounds until it meets its targets."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Ints
from igtsim.core.population import evidence, posterior
from igtsim.core.population.draws import People
from igtsim.core.population.evidence import PopulationEvidence
from igtsim.core.population.hamiltonian import CHAINS
from igtsim.core.population.hierarchy import Member
from igtsim.core.population.integrals import Integrator, IntegratorMaker
from igtsim.core.population.posterior import Checks, Part, PopulationFit, chosen
from igtsim.core.population.sampler import Round, Sampler
from igtsim.core.population.steps import ALONE, Resources, Steps
from igtsim.core.population.tuning import TUNING
from igtsim.core.population.warm_up import WarmUp
from igtsim.jit.vectors import TILE

_ROUNDING = 0.01  # the most that single precision may change a row's log-likelihood, on average
_SPOT_CHECKS = 64  # draws of each row, at which that is measured


class Care(NamedTuple):
    """How good a fit must be."""

    block: int  # draws of each chain in a round
    least_ess: float
    most_rhat: float
    scouting: bool  # whether people's narrow modes are searched for at the start
    thorough: bool  # whether the sites are fitted twice, and patched wherever draws show the need

    def warning(self, checks: Checks) -> str:
        if not checks.rhat <= self.most_rhat:
            return f"the chains do not agree (R-hat {checks.rhat:.2f})"
        if checks.cut > 2 / math.sqrt(self.least_ess):
            return "a few draws have too much of the posterior's weight"
        return "" if checks.ess >= self.least_ess else f"the chains' effective sample size is under {self.least_ess:g}"


FULL = Care(TUNING.block, 400, 1.05, True, True)  # for a real sample
LIGHT = FULL._replace(block=2 * TILE)  # the same targets, for many small samples
SHORT = Care(TILE, 100, 1.1, False, False)  # for samples that are only counted: a mean is good to a tenth of its SD


def default_target_se(dimension: int, people: int, models: int = 1) -> float:
    """0.1 up to five parameters a person and 50 people, then wider, as precision costs more.

    It is 0.2 for eight parameters, or a mixture, and grows as the square root of the sample.
    """
    small = max(round(min(0.1 * max(1.0, dimension / 5) ** 1.5, 0.3), 2), 0.2 * (models > 1))
    return round(small * TUNING.leeway(people), 2)


def fit(
    members: Sequence[Member],
    rng: np.random.Generator,
    target_se: float | None = None,
    effort: float = 1.0,
    care: Care = FULL,
    share_groups: Ints | None = None,
    integrator: IntegratorMaker = Integrator,
    start: PopulationFit | None = None,
    resources: Resources = ALONE,
) -> PopulationFit:
    """Each person follows one of `members`. Each of `share_groups`, which are by person, has shares of its own.

    Without `target_se` there is no evidence. `effort` multiplies the limits. `start` is a fit of the same models to the
    same games, under any hierarchy. It shortens the warm-up, and plays no role in what is estimated.
    """
    people, rows = len(members[0].hierarchy.sessions), members[0].hierarchy.rows
    groups = np.zeros(people, np.int64) if share_groups is None else share_groups
    limit = effort * TUNING.limit * rows
    values = CHAINS * rows * sum(member.hierarchy.dimension + 2 for member in members)
    longest = TILE * max(int(TUNING.round_values / values / TILE), 1)
    care = care._replace(block=min(care.block, longest))
    most, in_memory = math.ceil(effort * TUNING.most_rounds), TUNING.most_values // (values * care.block)
    # A chain may try a population that overflows, and is then refused.
    with np.errstate(all="ignore"), Steps(resources, rng) as steps:
        while True:
            sampler = Sampler(members, groups, integrator, steps, rng)
            warm_up = WarmUp(sampler, care.thorough, limit / 8, 2 * longest)
            first = warm_up.take_over(start.sites) if start else warm_up.from_nothing(care.scouting)
            errors = {m: np.nanmean(np.abs(_rounding(members[m], own))) for m, own in first.people.items()}
            if not (coarse := [m for m, error in errors.items() if error > _ROUNDING]):
                break
            members = [own._replace(rough=own.exact) if m in coarse else own for m, own in enumerate(members)]

        del first
        rounds, restarts = list[Round](), 0
        while True:
            rounds.append(sampler.run(care.block, _particles(sampler, care, target_se, limit)))
            if len(rounds) > in_memory:
                rounds[-1] = rounds[-1]._replace(people={m: own.on_disk() for m, own in rounds[-1].people.items()})
            missed_mode = care.thorough and sampler.patch()
            spent = sampler.likelihoods >= limit or len(rounds) + restarts >= most
            if (missed_mode or (restarts < 2 and warm_up.has_strayed())) and not spent:
                warm_up.settle(rounds[-1].points)
                rounds, restarts = [], restarts + 1
                continue
            kept, cut = posterior.resampled(rounds, math.ceil(2 * longest * max(effort, 1)), rng)
            checks, weighed = posterior.checks_of(chosen([each.points for each in rounds], kept), cut), None
            warning = "a mode of one person's posterior was found too late" if missed_mode else care.warning(checks)
            if warning and len(rounds) == 1 and not spent and warm_up.follow_ridge(rounds[0]):
                rounds, restarts = [], restarts + 1
                continue
            # A fit that is far from its target, with no prospect of it within the limit, is given up early.
            room = min(most / len(rounds), limit / sampler.likelihoods)
            spent |= len(rounds) >= TUNING.least_rounds and checks.ess * room < care.least_ess / 2
            if target_se and (spent or not warning):
                weighed = evidence.weigh(sampler.surrogate, rounds, target_se, steps)
            if spent or not (warning or (weighed and weighed.warning)):
                return _result(members, sampler, rounds, kept, checks, warning, weighed, rng)


def _particles(sampler: Sampler, care: Care, target_se: float | None, limit: float) -> Ints:
    """As many as meet the target in one round, if the limit has room for that."""
    noise = CHAINS * (TUNING.aimed_share * target_se) ** 2 if target_se else math.inf
    counts = sampler.particles(care.block, noise, TUNING.own_noise)
    share = min(limit / 2 / sampler.cost(care.block, counts), 1)
    return (
        np.ceil(share * counts).clip(TUNING.least_particles if care.thorough else 1, TUNING.most_particles).astype(int)
    )


def _rounding(member: Member, people: People) -> np.ndarray:
    """The exact log-likelihoods less the rough, by row and draw."""
    some = people.z[..., :: people.z[0, 0].size // _SPOT_CHECKS]
    z, rows = some.reshape(*some.shape[:2], -1).astype(float), np.arange(len(some))
    return member.exact(rows, z) - member.rough(rows, z)


def _result(
    members: Sequence[Member],
    sampler: Sampler,
    rounds: Sequence[Round],
    kept: Ints,
    checks: Checks,
    warning: str,
    weighed: PopulationEvidence | None,
    rng: np.random.Generator,
) -> PopulationFit:
    points, logs = (chosen([getattr(each, name) for each in rounds], kept) for name in ("points", "person_logs"))
    totals = np.logaddexp.reduce(logs)
    memberships, parts = np.exp(logs - totals), {}
    followed = (memberships[:-1].cumsum(axis=0) < rng.random(totals.shape)).sum(axis=0, dtype=np.int8)
    for m in rounds[0].people:
        hierarchy = members[m].hierarchy
        people = People(*(chosen(own, kept) for own in zip(*(each.people[m] for each in rounds), strict=True)))
        parts[m] = Part(hierarchy, sampler.surrogate.populations(m, points), people, followed == m)
        if weighed:  # Rounding is slight for a row, but it adds up. To first order it shifts the evidence by its mean.
            gaps = np.nan_to_num(_rounding(members[m], people), posinf=0, neginf=0).mean(axis=1)
            shift = gaps @ memberships[m].mean(axis=(1, 2)).repeat(hierarchy.sessions)
            weighed = weighed._replace(log_evidence=weighed.log_evidence + float(shift))
    shares = np.exp(sampler.surrogate.log_shares(points))
    sites = {m: own.rows for m, own in sampler.sites.items()}
    return PopulationFit(
        parts, shares, memberships, followed, totals, checks, sampler.likelihoods, warning, weighed, sites
    )
