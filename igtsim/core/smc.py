"""The default sampler: tempering from the prior, then resampling and Markov moves."""

import numpy as np

from igtsim.arrays import Floats
from igtsim.core import probit
from igtsim.core.draws import DrawHistory, Draws
from igtsim.core.student import StudentMixture
from igtsim.core.target import Target
from igtsim.core.tuning import TUNING
from igtsim.core.weights import normalised, systematic


def sample(target: Target, rng: np.random.Generator) -> Draws:
    history, power = _temper(target, rng)
    history.settle(0, rng)

    # The history underweights the tails, as later components were fitted onto its heavy draws. A fresh batch does not.
    proposal, count = history.proposal, TUNING.fresh_batch * history.scale
    z = proposal.draw(count, TUNING.prior_share, rng)
    log_likelihood = target.rough(probit.to_cube(z))
    weights = normalised(log_likelihood - proposal.log_density_on_cube(z, TUNING.prior_share))
    history.add(z, log_likelihood, 1.0, count, proposal, TUNING.prior_share)
    resampled = rng.permutation(systematic(weights, TUNING.particles, rng))
    z, unmoved = _move(target, proposal, z.take(resampled, axis=1), rng)
    ess = 1 / (1 / TUNING.particles + unmoved * float(weights @ weights))
    warning = "" if power == 1 else "tempering did not reach the posterior"
    return Draws(probit.to_cube(z), ess, warning, history=history)


def _temper(target: Target, rng: np.random.Generator) -> tuple[DrawHistory, float]:
    """Raises the likelihood's power step by step, each time refitting the proposal and drawing a batch from it."""
    history = DrawHistory(target, StudentMixture.around_prior(target.dimension))
    batch = TUNING.batch * history.scale
    floor = TUNING.ess_floor * batch
    history.extend(TUNING.first_batches * batch, rng, explore=1.0)
    power = 0.0
    for _ in range(TUNING.most_stages):
        power = _next_power(history, power, floor)
        history.refit(power, batch, TUNING.search_components * history.scale, TUNING.search_steps, rng)
        history.extend(batch, rng)
        if power == 1 and history.ess(1.0) > floor:
            break
    return history, power


def _next_power(history: DrawHistory, power: float, floor: float) -> float:
    """The highest power of the likelihood at which the history keeps an effective sample size of `floor`."""
    if history.ess(1.0) >= floor:
        return 1.0
    low, high = max(power, 1e-9), 1.0
    while high > 1.1 * low:
        middle = np.sqrt(low * high)
        low, high = (middle, high) if history.ess(middle) >= floor else (low, middle)
    return float(low)


def _move(target: Target, mixture: StudentMixture, z: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
    """Metropolis–Hastings steps. Also returns the share of particles that no fresh proposal replaced."""
    dimension, count = z.shape
    log_likelihood = target.cheapest(probit.to_cube(z), TUNING.move_rounding)
    log_posterior = log_likelihood(probit.to_cube(z)) + probit.log_prior(z)
    unmoved = np.ones(count, dtype=bool)

    def step(proposed: Floats, correction: Floats | float) -> np.ndarray:
        value = log_likelihood(probit.to_cube(proposed)) + probit.log_prior(proposed)
        accepted = value - log_posterior + correction > -rng.standard_exponential(count)
        np.copyto(z, proposed, where=accepted)
        np.copyto(log_posterior, value, where=accepted)
        return accepted

    for _ in range(TUNING.fresh_moves):
        fresh = mixture.draw(count, 0.0, rng).take(rng.permutation(count), axis=1)
        unmoved &= step(fresh, np.log(mixture.density(z) / mixture.density(fresh))) == 0
    # Differential evolution parts the copies that sit where the mixture is thin.
    first, second = rng.integers(count, size=(2, count))
    length = TUNING.jump / np.sqrt(dimension) * TUNING.shortest_jump ** rng.random(count)
    step(z + length * (z.take(first, axis=1) - z.take(second, axis=1)), 0.0)
    return z, float(unmoved.mean())
