"""The methods by name. Each learns the correction, reference less DFT, from its own view of the bonds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from ase.data import atomic_numbers
from sklearn.base import BaseEstimator, RegressorMixin

from . import descriptors
from .dissociation import Bond
from .network import AtomNetwork, atom_sets
from .published import GRNN, MIVBPNN, SOMLSSVM


class LinearByBondType(RegressorMixin, BaseEstimator):
    """The baseline: a line in the computed BDE for each pair of elements, drawn lightly to the line through all."""

    def fit(self, X: np.ndarray, y: np.ndarray, groups: Any = None) -> Self:
        self.types_, self.centre_ = np.unique(X[:, 0]), np.array(X[:, 1].mean())
        design = self._design(X)
        penalty = np.diag([1e-9, 1e-9] + [0.1] * (design.shape[1] - 2))
        self.coefficients_ = np.linalg.solve(design.T @ design + penalty, design.T @ y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._design(X) @ self.coefficients_

    def _design(self, X: np.ndarray) -> np.ndarray:
        energy, is_type = (X[:, 1:] - self.centre_) / 30, X[:, :1] == self.types_
        return np.hstack([np.ones_like(energy), energy, is_type, is_type * energy])


def _types_and_energies(bonds: Sequence[Bond]) -> np.ndarray:
    return np.array(
        [[np.dot([100, 1], [atomic_numbers[s] for s in bond.kind.split("-")]), bond.electronic] for bond in bonds]
    )


def _table(bonds: Sequence[Bond]) -> np.ndarray:
    return descriptors.table(bonds)[1]


@dataclass(frozen=True)
class Method:
    make: Callable[[int], Any]  # the estimator, given a seed
    inputs: Callable[[Sequence[Bond]], np.ndarray] = _table


METHODS = {
    "network": Method(lambda seed: AtomNetwork(random_state=seed), atom_sets),
    "MIV-BPNN": Method(lambda seed: MIVBPNN(random_state=seed)),
    "BPNN": Method(lambda seed: MIVBPNN(keep=None, random_state=seed)),
    "GP-GRNN": Method(lambda _: GRNN()),
    "G-GRNN": Method(lambda _: GRNN(variance=None)),
    "F-GRNN": Method(lambda _: GRNN(keep=None, variance=None)),
    "SOM-LS-SVM": Method(lambda seed: SOMLSSVM(random_state=seed)),
    "LS-SVM": Method(lambda _: SOMLSSVM(keep=None)),
    "linear": Method(lambda _: LinearByBondType(), _types_and_energies),
}


def fitted(
    memory: float, method: str, seed: int, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rows: np.ndarray
) -> tuple:
    """A worker's task. Fits on `rows`, and gives the fitted arrays, and every row's correction and doubt."""
    estimator = METHODS[method].make(seed).fit(X[rows], y[rows], groups[rows])
    return {name: np.asarray(value) for name, value in vars(estimator).items() if name.endswith("_")}, *corrections(
        estimator, X
    )


def corrections(estimator: Any, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With each one's doubt, in any unit: an interval's width is in proportion to it."""
    if isinstance(estimator, AtomNetwork):
        return estimator.predict_with_doubt(X)
    return estimator.predict(X), np.ones(len(X))
