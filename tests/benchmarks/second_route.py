"""A hierarchy's evidence by stored particles, with none of the core's code. Our fit only says where to look."""

import math

import numpy as np
from scipy import stats
from scipy.special import logsumexp, ndtr, softmax

import igtsim

VOLUMES = {2: 2.0, 3: math.pi**2 / 2, 4: 32 * math.pi**2 / 27, 5: 3 * math.pi**6 / 128}  # of all correlation matrices
DRAWN, KEPT, POPULATIONS = 20_000, 3000, 4000


def student(points, weights=None, width=1.0, dof=5):
    shape = width * np.cov(points, aweights=weights) + 1e-4 * np.eye(len(points))
    return stats.multivariate_t(np.average(points, axis=1, weights=weights), shape, dof)


def particles(model, game, wide, rng):
    """Points z, and log weights whose sum against any density is the person's integral under it."""

    def log_likelihood(z):
        values = {p.name: p.from_unit(ndtr(row).clip(1e-15, 1 - 1e-15)) for p, row in zip(model.free, z, strict=True)}
        return igtsim.log_likelihood(model.name, game, values)

    proposals = [wide]
    for _ in range(3):
        z = np.vstack([each.rvs(DRAWN // len(proposals), rng) for each in proposals]).T
        density = logsumexp([each.logpdf(z.T) for each in proposals], axis=0) - math.log(len(proposals))
        logs = log_likelihood(z) - density - math.log(z.shape[1])
        wanted = softmax(logs + wide.logpdf(z.T))
        proposals.append(student(z, np.minimum(wanted, 0.01)))
    chances = np.minimum(KEPT * (wanted + 0.05 / len(logs)), 1)
    kept = rng.random(len(logs)) < chances
    return z[:, kept], (logs - np.log(chances))[kept]


def people_logs(model, games, points, wide, rng):
    """By person and population, and the log prior. `points` are μ, log σ and the correlations, by population.

    Without the correlations, the model is the published one.
    """
    d = len(model.free)
    mu, sigma, correlations = points[:, :d], np.exp(points[:, d : 2 * d]), np.tile(np.eye(d), (len(points), 1, 1))
    rows, columns = np.tril_indices(d, -1)
    published = points.shape[1] == 2 * d
    correlations[:, rows, columns] = correlations[:, columns, rows] = 0 if published else points[:, 2 * d :]
    valid = np.linalg.eigvalsh(correlations)[:, 0] > 0
    correlations[~valid] = np.eye(d)
    spread, volume = (stats.uniform(0, 1.5), 1) if published else (stats.halfnorm, VOLUMES[d])
    prior = (stats.norm.logpdf(mu) + spread.logpdf(sigma) + np.log(sigma)).sum(axis=1) - math.log(volume)
    precision = np.linalg.inv(correlations * sigma[:, None] * sigma[..., None])
    pull = np.einsum("nij,nj->ni", precision, mu)
    level = (np.linalg.slogdet(precision / (2 * math.pi))[1] - (pull * mu).sum(axis=1)) / 2
    coefficients, found = np.column_stack([level, pull, -precision.reshape(len(mu), -1) / 2]), []
    for game in games:
        z, logs = particles(model, game, wide, rng)
        features = np.vstack([np.ones(len(logs)), z, (z[:, None] * z).reshape(d * d, -1)])
        found.append(np.log(np.exp(coefficients @ features) @ np.exp(logs - logs.max()) + 1e-300) + logs.max())
    return np.array(found), np.where(valid, prior, -np.inf)


def estimates(models, games, fit, rng, repeats=10):
    """The log evidence, then the first model's mean μ, σ and correlations; and their errors, from independent repeats.

    `fit` is ours, of one model or a mixture of two.
    """
    blocks, wides = [], []
    for m, model in enumerate(models):
        draws, below = fit.parts[m].populations.flat(), np.tril_indices(len(model.free), -1)
        correlations = [draws.correlations[below]] * fit.parts[m].hierarchy.correlated
        blocks.append(np.vstack([draws.mu, np.log(draws.sigma), *correlations]))
        wides.append(student(draws.mu + draws.sigma * rng.standard_normal(draws.mu.shape), width=1.3))
    logits = [np.log(fit.shares[0] / fit.shares[1]).reshape(1, -1)] if len(models) == 2 else []
    proposal, found = student(np.vstack(blocks + logits), dof=12), []
    d, means = len(models[0].free), []
    for _ in range(repeats):
        points = proposal.rvs(POPULATIONS, rng)
        *own, logit = np.split(points, np.cumsum([len(block) for block in blocks]), axis=1)
        each = [people_logs(model, games, *rest, rng) for model, *rest in zip(models, own, wides, strict=True)]
        shares = -np.logaddexp(0, [-logit[:, 0], logit[:, 0]]) if logits else np.zeros((1, POPULATIONS))
        people = logsumexp([logs + share for (logs, _), share in zip(each, shares, strict=True)], axis=0)
        logs = people.sum(axis=0) + sum(prior for _, prior in each) + shares.sum(axis=0) - proposal.logpdf(points)
        found.append(logsumexp(logs) - math.log(POPULATIONS))
        means.append(softmax(logs) @ np.column_stack([own[0][:, :d], np.exp(own[0][:, d : 2 * d]), own[0][:, 2 * d :]]))
    values = [logsumexp(found) - math.log(repeats), *softmax(found) @ means]
    return values, np.column_stack([found, means]).std(axis=0, ddof=1) / math.sqrt(repeats)
