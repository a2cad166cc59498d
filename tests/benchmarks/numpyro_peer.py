"""The default hierarchical model in NumPyro, as a practised user would write it.

It is non-centred, and one scan over the trials serves all the people at once. It keeps JAX's single precision.
"""

import os
import time

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"  # idle threads would count against it

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS, init_to_uniform

from igtsim.task import PAYOFF_UNIT

SIZES = {"pvl_delta": 4, "orl": 5}


def arrays(games):
    """The chosen decks by trial, deck and person, with none after a game's end; and the net outcomes."""
    longest = max(map(len, games))
    chosen, nets = np.zeros((longest, 4, len(games)), np.float32), np.zeros((longest, len(games)), np.float32)
    for n, game in enumerate(games):
        chosen[np.arange(len(game)), game.decks, n] = 1
        nets[: len(game), n] = (game.wins - game.losses) / PAYOFF_UNIT
    return chosen, nets


def pvl_delta(unit, chosen, nets):
    shape, aversion, rate, sensitivity = unit[0], 5 * unit[1], unit[2], 3 ** (5 * unit[3]) - 1
    sizes = jnp.exp(shape * np.log(np.where(nets == 0, 1, np.abs(nets))))
    utilities = sensitivity * sizes * ((nets > 0) - aversion * (nets < 0))

    def trial(values, now):
        deck, utility = now
        return values + rate * deck * (utility - values), values

    return jax.lax.scan(trial, jnp.zeros(chosen.shape[1:]), (chosen, utilities))[1]


def orl(unit, chosen, nets):
    fading, beta_f, beta_p = 3 ** (-5 * unit[2]), 20 * unit[3] - 10, 20 * unit[4] - 10
    rates, other_rates = jnp.where(nets >= 0, unit[0], unit[1]), jnp.where(nets >= 0, unit[1], unit[0])

    def trial(state, now):
        (value, frequency, habit), (deck, net, sign, rate, other_rate) = state, now
        change = deck * rate * (sign - frequency) + (1 - deck) * other_rate * (-sign / 3 - frequency)
        after = value + deck * rate * (net - value), frequency + change, (deck + (1 - deck) * habit) * fading
        return after, value + beta_f * frequency + beta_p * habit

    start = (jnp.zeros(chosen.shape[1:]),) * 3
    return jax.lax.scan(trial, start, (chosen, nets, np.sign(nets), rates, other_rates))[1]


def log_likelihoods(name, unit, chosen, nets):
    """By person, from their parameters on the unit cube."""
    values = {"pvl_delta": pvl_delta, "orl": orl}[name](unit, chosen, nets)
    return (chosen * jax.nn.log_softmax(values, axis=1)).sum(axis=(0, 1))


def sample(name, games, warmup, kept, seed):
    """One chain. Returns μ and σ end to end by draw, and the CPU seconds without compilation."""
    d, (chosen, nets) = SIZES[name], arrays(games)

    def model():
        mu = numpyro.sample("mu", dist.Normal().expand([d]))
        sigma = numpyro.sample("sigma", dist.HalfNormal().expand([d]))
        root = numpyro.sample("root", dist.LKJCholesky(d, 1.0))
        deviations = numpyro.sample("deviations", dist.Normal().expand([d, len(games)]))
        unit = jax.scipy.special.ndtr(mu[:, None] + sigma[:, None] * (root @ deviations))
        numpyro.factor("choices", log_likelihoods(name, unit, chosen, nets).sum())

    def timed(warmup, kept):
        start, kernel = time.process_time(), NUTS(model, init_strategy=init_to_uniform(radius=0.5))
        chain = MCMC(kernel, num_warmup=warmup, num_samples=kept, progress_bar=False)
        chain.run(jax.random.key(seed))
        draws = np.hstack([chain.get_samples()[key] for key in ("mu", "sigma")]).T
        return draws, time.process_time() - start

    timed(1, 1)
    compiling = timed(1, 1)[1]  # each run compiles its loop again
    draws, seconds = timed(warmup, kept)
    return draws, seconds - compiling
