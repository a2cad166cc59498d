"""The compiled draws from sites, against the same algebra in numpy."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from igtsim.core.population import sites
from igtsim.core.population.site_regression import Sample, regressed


@pytest.mark.parametrize("dimension", [1, 3, 8, 20])
def test_sites_times_a_prior_are_the_right_mixture_of_normals(dimension):
    rng, eye = np.random.default_rng(dimension), np.eye(dimension)
    means, roots = rng.normal(0, 0.3, (3, dimension)), rng.normal(0, 0.15 / dimension**0.5, (3, dimension, dimension))
    covariances, masses = roots @ roots.transpose(0, 2, 1) + 0.3 * eye, np.log([0.2, 0.3, 0.5])
    table = sites.Pooled(np.zeros(dimension), eye).divided(masses, means, covariances)
    centre, root = rng.normal(0, 0.3, dimension), rng.normal(0, 0.6 / dimension**0.5, (dimension, dimension))
    variance = root @ root.T + 0.3 * eye
    priors = sites.Priors.of(np.tile(variance, (16, 1, 1)))
    z, sums, integrals = sites.draw(table, np.tile(centre[:, None, None], 16), priors, rng.random((2000, 16)), rng)
    z = z.reshape(dimension, -1)

    normal = stats.multivariate_normal
    parts = [
        mass + normal(mean, spread).logpdf(z.T) for mass, mean, spread in zip(masses, means, covariances, strict=True)
    ]
    expected = logsumexp(parts, axis=0) - normal(np.zeros(dimension)).logpdf(z.T)
    assert sums.ravel() == pytest.approx(expected, abs=1e-4)  # single precision
    assert sites.log_sum(table, z[:, :37]) == pytest.approx(expected[:37], abs=1e-4)

    precisions = np.linalg.inv(covariances) - eye + np.linalg.inv(variance)
    centres = np.linalg.solve(
        precisions, np.linalg.solve(covariances, means[..., None]) + np.linalg.solve(variance, centre)[:, None]
    )[..., 0]
    levels = [
        mass
        + normal(mean, spread).logpdf(at)
        - normal(0 * at).logpdf(at)
        + normal(centre, variance).logpdf(at)
        - normal(at, np.linalg.inv(precision)).logpdf(at)
        for mass, mean, spread, at, precision in zip(masses, means, covariances, centres, precisions, strict=True)
    ]
    assert integrals.ravel() == pytest.approx(logsumexp(levels))
    shares = np.exp(levels - logsumexp(levels))
    second = np.einsum("s,sij->ij", shares, np.linalg.inv(precisions) + centres[:, :, None] * centres[:, None])
    assert z.mean(axis=1) == pytest.approx(shares @ centres, abs=0.02)
    assert z @ z.T / z.shape[1] == pytest.approx(second, abs=0.025)


@pytest.mark.parametrize("seed", range(3))
def test_regression_finds_two_ridges_and_leaves_the_flat_direction_flat(seed):
    """Under a population unlike the one that they were fitted under, the sites' integral has a closed form."""
    rng, eye = np.random.default_rng(seed), np.eye(3)
    ridges = [(0.7, np.array([1.0, 1.0, 0.0]), 0.5, 0.3), (0.3, np.array([1.0, -1.0, 0.0]), -1.0, 0.2)]
    z, pooled = rng.standard_normal((3, 8192), np.float32), sites.Pooled(np.zeros(3), eye)
    values = np.log(sum(share * stats.norm(at, width).pdf(way @ z) for share, way, at, width in ridges))
    start = pooled.divided(np.log([0.1]), np.zeros((1, 3)), 0.8 * eye[None])
    table = regressed(start, Sample(z, values, np.zeros(len(values)), 0.0), pooled, 4, 30, rng)
    for mean, sds in (
        ([0, 0, 0], [1, 1, 1]),
        ([0.5, -0.3, 1.5], [0.4, 0.6, 2.0]),
        ([-0.5, 0.5, -1.0], [0.2, 0.2, 0.1]),
    ):
        other = sites.Pooled(np.array(mean, float), np.diag(np.square(sds, dtype=float)))
        exact = sum(
            share * stats.norm(way @ mean, np.hypot(width, np.linalg.norm(way * sds))).pdf(at)
            for share, way, at, width in ridges
        )
        assert logsumexp(other.log_masses(table)) == pytest.approx(np.log(exact), abs=0.1)
