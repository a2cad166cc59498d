"""The search's steps, each as one compiled call. Calling their parts from Python took as long as the parts do."""

import numpy as np

from igtsim.arrays import Floats, Singles
from igtsim.core.history_kernels import NEED, TILT, WEIGHT, Z, joined, lean, lift_tails, thinned, weigh
from igtsim.core.student_kernels import factorise, grow, log_ratio, reshape, share_out, without_starved
from igtsim.jit import compiled


@compiled
def refitted(
    table: Singles,
    mixture: tuple[Floats, Floats, Floats, int],
    power: float,
    most: int,
    luck: Floats,
    tuning: tuple[float, float, float, int, int, int, float],
    work: Singles,
) -> tuple[Singles, Singles, Floats, Floats, Floats]:
    """The thinned table, the notes on it, and the shares, means and scales of at most `most` components."""
    (shares, means, scales, dof), notes = mixture, np.empty((3, table.shape[1]), np.float32)
    narrowed_below, damping, most_lift, points, points_per_component, births, least_share = tuning
    ess = weigh(table, power, notes[WEIGHT])
    lift_tails(table, notes, narrowed_below, damping, most_lift)
    lean(table, notes, power)
    table, notes = thinned(table, notes, points, luck[0])
    z, factors, count = table[Z:], factorise(shares, means, scales, dof)[1], table.shape[1]
    births = min(min(most, int(ess / points_per_component)) - len(shares), births)
    if births > 0:
        need = np.empty(count, np.float32)
        for n in range(count):
            need[n] = notes[WEIGHT, n] * notes[NEED, n]
        shares, means, scales = grow(shares, means, scales, factors, z, need, births, luck[1])
        factors = factorise(shares, means, scales, dof)[1]
    pulls = np.empty((len(shares), count), np.float32)
    shares, sizes = share_out(z, notes[WEIGHT], factors, (dof + len(z)) // 2, work, pulls)
    means, scales = reshape(z, pulls, sizes, means, scales, work)
    alive = without_starved(shares, means, scales, least_share)
    return table, notes, shares[:alive], means[:alive], scales[:alive]


@compiled
def owned(table: Singles, notes: Singles, mixture: tuple[Floats, Floats, Floats, int], work: Singles) -> Floats:
    """How much of the posterior itself each component accounts for, without the tilt that it was fitted with."""
    (shares, means, scales, dof), z, weights = mixture, table[Z:], np.empty(table.shape[1], np.float32)
    for n in range(len(weights)):
        weights[n] = notes[WEIGHT, n] / notes[TILT, n]
    factors, pulls = factorise(shares, means, scales, dof)[1], np.empty((len(shares), len(weights)), np.float32)
    return share_out(z, weights, factors, (dof + len(z)) // 2, work, pulls)[0]


@compiled
def extended(
    table: Singles,
    z: Singles,
    log_likelihood: Floats,
    offset: float,
    at_new: Singles,
    proposal: tuple[Singles, int, Singles],
    prior_share: float,
) -> Singles:
    """The table with more draws, from a proposal with these factors, power and room to work in."""
    (factors, power, work), at_old = proposal, np.empty(table.shape[1], np.float32)
    log_ratio(table[Z:], factors, power, prior_share, work, at_old)
    return joined(table, z, log_likelihood, offset, at_old, at_new)
