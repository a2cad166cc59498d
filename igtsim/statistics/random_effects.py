"""Random-effects model selection: each person may follow another model (Stephan et al., 2009; Rigoux et al., 2014).

The models' frequencies have a flat Dirichlet prior, and their posterior is the variational one, as in SPM.
"""

import math
from dataclasses import dataclass

import numpy as np

from igtsim.arrays import Floats

_MAX_STEPS = 20_000
_GRID = 4001


@dataclass(frozen=True)
class Frequencies:
    """The posterior is Dirichlet(`counts`). Both evidences are logarithms, of the whole sample's data."""

    counts: Floats
    evidence: float  # a lower bound
    evidence_if_equal: float  # if all models are equally frequent

    @property
    def expected(self) -> Floats:
        return self.counts / self.counts.sum()

    @property
    def interval(self) -> Floats:
        """Each frequency's central 95% interval: a row of lower ends, and one of upper."""
        from scipy.special import betaincinv

        return betaincinv(self.counts, self.counts.sum() - self.counts, [[0.025], [0.975]])

    @property
    def omnibus_risk(self) -> float:
        """The probability that all models are equally frequent."""
        from scipy.special import expit

        return float(expit(self.evidence_if_equal - self.evidence))

    @property
    def exceedance(self) -> Floats:
        return exceedance(self.counts)

    @property
    def protected_exceedance(self) -> Floats:
        return (1 - self.omnibus_risk) * self.exceedance + self.omnibus_risk / len(self.counts)


def select(log_evidence: Floats) -> Frequencies:
    """From a row for each person and a column for each model."""
    from scipy.special import digamma, gammaln

    models = log_evidence.shape[1]
    largest = log_evidence.max(axis=1)
    relative = np.exp(log_evidence - largest[:, None])
    counts = np.ones(models)
    for _ in range(_MAX_STEPS):
        weights = np.exp(digamma(counts) - digamma(counts.sum()))
        counts, before = 1 + weights * ((1 / (relative @ weights)) @ relative), counts
        if np.abs(counts - before).max() < 1e-7:
            break
    log_weights = digamma(counts) - digamma(counts.sum())
    divergence = gammaln(counts.sum()) - gammaln(counts).sum() - gammaln(models) + (counts - 1) @ log_weights
    evidence = largest.sum() + np.log(relative @ np.exp(log_weights)).sum() - divergence
    return Frequencies(counts, float(evidence), float(largest.sum() + np.log(relative.mean(axis=1)).sum()))


def exceedance(counts: Floats) -> Floats:
    """The probability that each share of a Dirichlet is the largest: that its gamma variable is, by quadrature."""
    from scipy.special import gammainc

    top = counts.max()
    reach = 10 * math.sqrt(top) + 10
    edges = np.linspace(max(top - reach, 0), top + reach, _GRID)
    below = gammainc(counts[:, None], edges)
    middle = gammainc(counts[:, None], (edges[1:] + edges[:-1]) / 2)
    chances = np.array([np.diff(below[k]) @ np.delete(middle, k, axis=0).prod(axis=0) for k in range(len(counts))])
    return chances / chances.sum()


def same_frequencies(pooled: Frequencies, groups: list[Frequencies]) -> float:
    """The probability, from even odds, that the groups share one set of frequencies."""
    from scipy.special import expit

    return float(expit(pooled.evidence - sum(group.evidence for group in groups)))
