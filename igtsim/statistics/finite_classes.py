"""Bayesian model selection and NML* for model classes with finitely many instances (Shiffrin et al., 2016)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from igtsim.arrays import Floats, Ints


@dataclass(frozen=True)
class FiniteClass:
    """Equal labels mean the same instance. The weights may have any scale."""

    labels: Ints
    log_weights: Floats
    log_likelihoods: Floats  # by instance, then every possible outcome

    def where(self, kept: np.ndarray) -> Self:
        if not kept.any():
            raise ValueError("a model class needs at least one instance")
        return type(self)(self.labels[kept], self.log_weights[kept], self.log_likelihoods[kept])

    def without(self, other: "FiniteClass") -> Self:
        """What is left once the instances that it shares with `other` are deleted."""
        return self.where(~np.isin(self.labels, other.labels))

    def log_bms(self) -> Floats:
        """For each outcome: the sum of the joint probability over instances, normalised over outcomes."""
        return _normalised(np.logaddexp.reduce(self._log_joint(), axis=0))

    def log_nml(self) -> Floats:
        """For each outcome: the highest joint probability of an instance, normalised over outcomes."""
        return _normalised(self._log_joint().max(axis=0))

    def _log_joint(self) -> Floats:
        return (self.log_weights - self.log_weights.max())[:, None] + self.log_likelihoods


def _normalised(logs: Floats) -> Floats:
    return logs - np.logaddexp.reduce(logs)


def probability(log_odds: Floats) -> Floats:
    """Of the first of two classes at equal prior odds, from the difference of their log scores."""
    from scipy.special import expit

    return expit(log_odds)


def opposite(log_odds: Floats, other: Floats) -> np.ndarray:
    """Where two methods favour different classes. A tie, to within rounding, favours neither."""
    return (np.sign(log_odds) != np.sign(other)) & (np.minimum(np.abs(log_odds), np.abs(other)) > 1e-9)
