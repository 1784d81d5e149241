"""Three published ways to correct bond energies, as scikit-learn regressors on a table of descriptors.

With `keep=None` each runs without its selection step. All that a fitted one holds is arrays, whose names end in `_`.
`fit` takes optional `groups`, whose rows stay together wherever it validates a choice.
"""

import itertools
import warnings
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import scipy.linalg
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPRegressor
from sklearn.utils.validation import check_is_fitted, validate_data


class _Selecting(RegressorMixin, BaseEstimator, ABC):
    """Scores the descriptors, keeps the best, standardises them, and fits."""

    keep: int | None

    @abstractmethod
    def _scores(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Each descriptor's worth. One that scores zero is not kept."""

    @abstractmethod
    def _fit(self, Z: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None: ...

    @abstractmethod
    def _predict(self, Z: np.ndarray) -> np.ndarray: ...

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float, ensure_min_samples=2)
        self.scores_ = np.ones(X.shape[1]) if self.keep is None else self._scores(X, y.astype(float))
        ranked = np.argsort(-self.scores_, kind="stable")[: self.keep]
        self.kept_ = np.sort(ranked[: max(1, np.count_nonzero(self.scores_))])
        self.centre_, self.scale_ = _moments(X[:, self.kept_])
        groups = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        self._fit((X[:, self.kept_] - self.centre_) / self.scale_, y.astype(float), groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._predict(
            (validate_data(self, X, reset=False, dtype=float)[:, self.kept_] - self.centre_) / self.scale_
        )


def _moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return X.mean(axis=0), np.where(X.std(axis=0) > 1e-9, X.std(axis=0), 1.0)


class MIVBPNN(_Selecting):
    """A back-propagation network on the descriptors of largest mean impact value."""

    def __init__(self, keep: int | None = 24, hidden: int = 24, alpha: float = 0.3, random_state: int = 0) -> None:
        self.keep, self.hidden, self.alpha, self.random_state = keep, hidden, alpha, random_state

    def _scores(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The mean change in a first network's output between a descriptor times 1.1 and times 0.9."""
        first = MIVBPNN(None, self.hidden, self.alpha, self.random_state).fit(X, y)
        changes = (first.predict(X * (1 + step)) - first.predict(X * (1 - step)) for step in 0.1 * np.eye(X.shape[1]))
        return np.abs([change.mean() for change in changes]) * (X.std(axis=0) > 1e-9)

    def _fit(self, Z: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        centre, scale = _moments(y)
        network = MLPRegressor(
            hidden_layer_sizes=(self.hidden,),
            activation="tanh",
            solver="lbfgs",
            alpha=self.alpha,
            max_iter=400,
            random_state=self.random_state,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(Z, (y - centre) / scale)
        self.weights_, self.biases_ = network.coefs_[0], network.intercepts_[0]
        self.output_, self.offset_ = scale * network.coefs_[1][:, 0], centre + scale * network.intercepts_[1]

    def _predict(self, Z: np.ndarray) -> np.ndarray:
        return np.tanh(Z @ self.weights_ + self.biases_) @ self.output_ + self.offset_


class GRNN(_Selecting):
    """A generalised regression network: GP-GRNN as it stands, G-GRNN with `variance=None`, F-GRNN with `keep=None` too.

    Descriptors are chosen by grey relational grade, and reduced to the principal components that hold `variance`.
    """

    def __init__(self, keep: int | None = 24, variance: float | None = 0.98, rho: float = 0.5) -> None:
        self.keep, self.variance, self.rho = keep, variance, rho

    def _scores(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Each descriptor is scaled to [0, 1] in the direction in which it follows the target."""
        both = np.column_stack([X, y])
        unit = (both - both.min(axis=0)) / np.maximum(np.ptp(both, axis=0), 1e-12)
        series, target = unit[:, :-1], unit[:, -1:]
        follows = ((series - series.mean(axis=0)) * target).sum(axis=0) >= 0
        gaps = np.abs(np.where(follows, series, 1 - series) - target)
        grades = ((gaps.min() + self.rho * gaps.max()) / (gaps + self.rho * gaps.max() + 1e-12)).mean(axis=0)
        return grades * (np.ptp(X, axis=0) > 1e-9)

    def _fit(self, Z: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        self.axes_ = np.eye(Z.shape[1]) if self.variance is None else PCA(self.variance).fit(Z).components_.T
        self.patterns_, self.targets_ = Z @ self.axes_, y
        squares = cdist(self.patterns_, self.patterns_, "sqeuclidean") + 1e9 * (groups[:, None] == groups)
        spreads = np.geomspace(0.05, 3, 12)
        self.spread_ = np.array(min(spreads, key=lambda spread: np.mean((self._average(squares, spread) - y) ** 2)))

    def _average(self, squares: np.ndarray, spread: Any) -> np.ndarray:
        weights = np.exp(np.maximum((squares.min(axis=1, keepdims=True) - squares) / (2 * spread**2), -60))
        return weights @ self.targets_ / weights.sum(axis=1)

    def _predict(self, Z: np.ndarray) -> np.ndarray:
        return self._average(cdist(Z @ self.axes_, self.patterns_, "sqeuclidean"), self.spread_)


class SOMLSSVM(_Selecting):
    """A least-squares SVM on one descriptor from each cluster of a self-organising map of about `keep` nodes."""

    def __init__(self, keep: int | None = 36, folds: int = 4, random_state: int = 0) -> None:
        self.keep, self.folds, self.random_state = keep, folds, random_state

    def _scores(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The correlation with the target of each cluster's best-correlated descriptor, and zero for the others."""
        columns, target = (((each - _moments(each)[0]) / _moments(each)[1]).T for each in (X, y))
        correlations = columns @ target / len(y)
        clusters = self._clusters(columns * np.where(correlations < 0, -1, 1)[:, None])
        scores = np.abs(correlations)
        is_best = [index == np.argmax(np.where(clusters == own, scores, -1)) for index, own in enumerate(clusters)]
        return scores * is_best

    def _clusters(self, vectors: np.ndarray) -> np.ndarray:
        """Kohonen's batch algorithm on a square map, with a shrinking Gaussian neighbourhood."""
        side = int(np.ceil(np.sqrt(self.keep or 1)))
        places = np.array(list(itertools.product(range(side), repeat=2)))
        nodes = vectors[np.random.default_rng(self.random_state).integers(len(vectors), size=len(places))]
        for radius in np.geomspace(side / 2, 0.3, 30):
            winners = cdist(vectors, nodes).argmin(axis=1)
            pull = np.exp(-cdist(places, places[winners], "sqeuclidean") / (2 * radius**2)) + 1e-300
            nodes = pull @ vectors / pull.sum(axis=1, keepdims=True)
        return cdist(vectors, nodes).argmin(axis=1)

    def _fit(self, Z: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        squares, count = cdist(Z, Z, "sqeuclidean"), min(self.folds, int(groups.max()) + 1)
        folds = list(GroupKFold(count).split(Z, y, groups)) if count > 1 else []
        errors = {}
        for width in Z.shape[1] * np.array([1.0, 4.0, 16.0]):
            kernel = np.exp(-squares / width)
            for gamma in (1e1, 1e2, 1e3, 1e4):
                fits = ((_solve(kernel[np.ix_(a, a)], y[a], gamma), kernel[np.ix_(b, a)], y[b]) for a, b in folds)
                errors[width, gamma] = sum(
                    ((near @ dual + bias - true) ** 2).sum() for (dual, bias), near, true in fits
                )
        width, gamma = min(errors, key=errors.__getitem__)
        self.support_, self.width_ = Z, np.array(width)
        self.dual_, self.bias_ = _solve(np.exp(-squares / width), y, gamma)

    def _predict(self, Z: np.ndarray) -> np.ndarray:
        return np.exp(-cdist(Z, self.support_, "sqeuclidean") / self.width_) @ self.dual_ + self.bias_


def _solve(kernel: np.ndarray, y: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """Suykens' linear system, with the bias eliminated."""
    factor = scipy.linalg.cho_factor(kernel + np.eye(len(y)) / gamma, check_finite=False)
    of_ones, of_targets = scipy.linalg.cho_solve(factor, np.column_stack([np.ones(len(y)), y]), check_finite=False).T
    bias = of_targets.sum() / of_ones.sum()
    return of_targets - bias * of_ones, np.array(bias)
