"""The normaliser of NML*: the sum of the highest joint density over all choice sequences, for one card order.

It is the mean of that density / m(y) over sequences y simulated from any distribution of parameters, where m is the
evidence with that distribution as the prior. The model's own prior seldom gives the sequences that count most, so the
distribution is tilted towards them, round by round. Some agents play from the very peaks of earlier sequences, since
a smooth distribution hardly reaches a peak in a corner.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats
from igtsim.bench.bench import Bench
from igtsim.bench.maximum import flattened, to_flat
from igtsim.core.importance import pareto_limit, summarise
from igtsim.models.model import Model
from igtsim.studies.mdl.nml_star.divisors import Divisors
from igtsim.studies.mdl.nml_star.joint import highest_joint, inside_cube, ranges
from igtsim.studies.mdl.nml_star.tilted_prior import LEVELS, TiltedPrior
from igtsim.task import Deal

# Shares of the sequences. Each round's distribution is fitted to earlier rounds only, so the mean stays unbiased.
_TUNING_ROUNDS = (0.04, 0.05, 0.06, 0.08, 0.12)
_COUNTED_ROUNDS = (0.25, 0.4)
_TRIAL_ROUND = 150  # the most sequences in each of the first two, after which a hopeless case is given up
_KEPT = 8  # points for each sequence, to refit on
_TOWARDS_ENDS = LEVELS**3 / (LEVELS**3 + (1 - LEVELS) ** 3)  # the first round's quantiles, as levels of the prior
_PEAK_SHARE = 0.3  # of the agents, after the first round
_PEAKS = 1024
_HOPELESS_SPREAD = 4.5  # from the median to the top tenth: log-normal ratios would need millions of sequences
MIN_ESS = 100


class Normaliser(NamedTuple):
    """`log_value` and `se` are NaN where there is a `warning`."""

    log_value: float
    se: float
    ess: float
    pareto_k: float
    warning: str


class _Round(NamedTuple):
    log_ratios: Floats  # by class and sequence
    points: Floats  # where each sequence's likelihood is high: by axis, sequence and draw
    peaks: Floats  # and where it is highest: by axis and sequence


def simulate_ratios(
    bench: Bench, model: Model, cards: Deal, sequences: int, rng: np.random.Generator, parts: Sequence[Model] = ()
) -> Floats:
    """The logs of the ratios whose mean is the normaliser, a column for each sequence; NaN where a fit failed.

    The first row is the model's. The rest are for its `parts`, copies with narrowed ranges: as they share the
    sequences, their errors largely cancel in a comparison.
    """
    if not model.free:
        return np.zeros((1 + len(parts), sequences))
    tilted = first = TiltedPrior.independent(to_flat(model, np.tile(_TOWARDS_ENDS, (len(model.free), 1))))
    rounds, peaks = list[_Round](), None
    counts = [math.ceil(share * sequences) for share in _TUNING_ROUNDS + _COUNTED_ROUNDS]
    for count in [min(early, _TRIAL_ROUND) for early in counts[:2]] + counts[2:]:
        if rounds:
            tilted, peaks = _refit(rounds, first, rng), _neglected_peaks(rounds, rng)
        rounds.append(_play_round(bench, [model, *parts], cards, tilted, peaks, count, rng))
        latest = rounds[-1].log_ratios
        if not np.isfinite(latest[0]).all() or (len(rounds) > 1 and _is_hopeless(latest[0])):
            return latest
    return np.hstack([counted.log_ratios for counted in rounds[len(_TUNING_ROUNDS) :]])


def normaliser(log_ratios: Floats) -> Normaliser:
    """From one row of `simulate_ratios`."""
    if not np.isfinite(log_ratios).all():
        return Normaliser(math.nan, math.nan, math.nan, math.nan, "a simulated sequence could not be fitted")
    mean, warning = summarise(log_ratios), ""
    if _is_hopeless(log_ratios):
        warning = "the ratios span too many orders of magnitude"
    elif mean.pareto_k > pareto_limit(len(log_ratios)) and mean.ess < len(log_ratios) / 2:
        # Among nearly equal ratios, k only describes the steps between a few distinct values.
        warning = "heavy-tailed ratios"
    elif mean.ess < MIN_ESS and log_ratios.any():
        warning = f"effective sample size under {MIN_ESS}"
    value, se = (math.nan, math.nan) if warning else (mean.log_evidence, mean.se)
    return Normaliser(value, se, mean.ess, mean.pareto_k, warning)


def _is_hopeless(log_ratios: Floats) -> bool:
    """Judged by the upper half, since small ratios do no harm."""
    middle, high = np.quantile(log_ratios, [0.5, 0.9])
    return len(log_ratios) >= 50 and high - middle > _HOPELESS_SPREAD


def _play_round(
    bench: Bench,
    classes: Sequence[Model],
    cards: Deal,
    tilted: TiltedPrior,
    peaks: Floats | None,
    count: int,
    rng: np.random.Generator,
) -> _Round:
    flat, origins, (lows, widths) = flattened(classes[0]), tilted.draw(count, rng), ranges(classes[0])
    divisors, points = Divisors(bench, flat, tilted, rng), tilted.to_cube(origins)
    if peaks is not None:  # an agent who plays from one leaves its origin to be an ordinary draw of the divisor's
        points = np.where(rng.random(count) < _PEAK_SHARE, rng.choice(peaks, count, axis=1), points)
        at_peaks = flat.from_unit(peaks)
    games = bench.play(flat, flat.from_unit(points), cards, rng)
    log_ratios, high = np.empty((len(classes), count)), np.empty((len(origins), count, _KEPT))
    highest = np.empty_like(points)
    # Many agents make the same choices, such as one deck throughout.
    labels = np.unique(games.responses, axis=0, return_inverse=True)[1].ravel()
    for label in range(labels.max() + 1):
        agents = np.flatnonzero(labels == label)
        trials = games.trials(agents[0])
        log_evidences, draws = divisors(trials, origins[:, agents])
        if peaks is not None:
            from_peaks = np.logaddexp.reduce(bench.likelihood(flat, trials)(at_peaks)) + math.log(_PEAK_SHARE / _PEAKS)
            log_evidences = np.logaddexp(log_evidences + math.log1p(-_PEAK_SHARE), from_peaks)
        near = np.hstack([draws, lows + widths * points[:, agents[:_KEPT]]])
        maxima = [highest_joint(bench, model, trials, near, rng) for model in classes]
        log_ratios[:, agents] = np.array([[maximum.value] for maximum in maxima]) - log_evidences
        # The next distribution is fitted to points between the posterior and its peak, which is often on a face.
        picked = draws[:, rng.integers(draws.shape[1], size=(len(agents), _KEPT))]
        peak = maxima[0].point[:, None, None]
        high[:, agents] = peak + np.sqrt(rng.random(picked.shape[1:])) * (picked - peak)
        highest[:, agents] = peak[..., 0]
    high = (high - lows[..., None]) / widths[..., None]
    return _Round(log_ratios, high.clip(0, 1), inside_cube(highest, lows, widths))


def _refit(rounds: Sequence[_Round], prior: TiltedPrior, rng: np.random.Generator) -> TiltedPrior:
    """To the sequences so far, weighted by their ratios.

    A power above 1 leans further towards the tail, which sets the error. The cap keeps a few from deciding the fit.
    """
    log_ratios = np.hstack([earlier.log_ratios[0] for earlier in rounds])
    cap = np.sort(log_ratios)[-math.ceil(math.sqrt(len(log_ratios)) / 2)]
    weights = np.exp(1.5 * np.minimum(log_ratios - cap, 0))
    return TiltedPrior.fit(np.concatenate([earlier.points for earlier in rounds], axis=1), weights, prior, rng)


def _neglected_peaks(rounds: Sequence[_Round], rng: np.random.Generator) -> Floats:
    """Each sequence's peak, as often as it adds to the variance. Playing from it then bounds that sequence's ratio."""
    log_ratios = np.hstack([earlier.log_ratios[0] for earlier in rounds])
    weights = np.exp(2 * (log_ratios - log_ratios.max()))
    return rng.choice(np.hstack([earlier.peaks for earlier in rounds]), _PEAKS, p=weights / weights.sum(), axis=1)
