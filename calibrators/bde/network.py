"""The default model. A network corrects each atom's energy; a bond's correction is the fragments' less the parent's.

Atoms far from the broken bond therefore cancel, the size of the molecule does not matter, and neither does any order.
The hidden layer is wide and random, and the output layer is solved for exactly, as Bayesian ridge regression. Samples
from its posterior give each prediction's doubt.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.linalg
from ase.data import atomic_numbers, covalent_radii
from sklearn.base import BaseEstimator, RegressorMixin

from ...datasets.species import Species
from . import graph
from .dissociation import SIGNS, Bond

_RIDGES = (3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2)
_LINEAR_SHARE = 0.2
_OUTLYING = 3.0  # standard deviations: a reference that the others contradict by more loses its weight
_SAMPLES = 32


class AtomSet(NamedTuple):
    """The atoms of a bond's parent and fragments."""

    numbers: np.ndarray
    features: np.ndarray
    signs: np.ndarray


AtomSets = Sequence[AtomSet] | np.ndarray


def atom_sets(bonds: Sequence[Bond]) -> np.ndarray:
    sets = np.empty(len(bonds), object)
    for index, bond in enumerate(bonds):
        numbers = [[atomic_numbers[symbol] for symbol in each.symbols] for each in bond.species]
        features = [
            np.hstack([own["atoms"], _crowding(each)])
            for each, own in zip(bond.species, bond.descriptions, strict=True)
        ]
        sets[index] = AtomSet(np.concatenate(numbers), np.vstack(features), np.repeat(SIGNS, [*map(len, numbers)]))
    return sets


def _crowding(species: Species) -> np.ndarray:
    """Damped dispersion and 1,3 contacts, with hydrogen and with each later row. Hybrids miss both."""
    numbers = np.array([atomic_numbers[symbol] for symbol in species.symbols])
    apart = graph.distances(species) + 1e3 * np.eye(len(numbers))
    touching = np.add.outer(covalent_radii[numbers], covalent_radii[numbers]) + 1.7
    rows = np.column_stack([numbers == 1, (numbers > 1) & (numbers <= 10), numbers > 10])
    return np.hstack([1e3 / (apart**6 + touching**6) @ rows, np.exp(-(((apart - 2.4) / 0.5) ** 2)) @ rows])


class AtomNetwork(RegressorMixin, BaseEstimator):
    """`X` is what `atom_sets` gives."""

    def __init__(self, hidden: int = 4000, gain: float = 0.25, random_state: int = 0) -> None:
        self.hidden, self.gain, self.random_state = hidden, gain, random_state

    def fit(self, X: AtomSets, y: np.ndarray, groups: Any = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        self._draw_hidden_layer(X, rng)
        self.block_scales_ = np.ones(2)
        hidden, linear = np.hsplit(self._features(X), [self.hidden])
        sizes = [np.sqrt(np.mean((block**2).sum(axis=1))) + 1e-12 for block in (hidden, linear)]
        self.block_scales_ = np.sqrt([1 - _LINEAR_SHARE, _LINEAR_SHARE]) / sizes
        features = np.hstack([hidden * self.block_scales_[0], linear * self.block_scales_[1]])

        kernel = features @ features.T
        noise, inverse = _noise(kernel, y, np.arange(len(y)) if groups is None else np.asarray(groups))
        self.output_, self.noise_ = features.T @ (inverse @ y), np.array(noise.min())
        # A draw from the prior, less the fit to that draw's own noisy values, is a draw from the posterior.
        prior = rng.standard_normal((features.shape[1], _SAMPLES))
        values = features @ prior + np.sqrt(noise)[:, None] * rng.standard_normal((len(y), _SAMPLES))
        self.samples_ = (prior - features.T @ (inverse @ values)).astype(np.float32)
        return self

    def predict(self, X: AtomSets) -> np.ndarray:
        return self.predict_with_doubt(X)[0]

    def predict_with_doubt(self, X: AtomSets) -> tuple[np.ndarray, np.ndarray]:
        features = self._features(X)
        return features @ self.output_, np.sqrt(np.mean((features @ self.samples_) ** 2, axis=1) + self.noise_ / 4)

    def _draw_hidden_layer(self, X: AtomSets, rng: np.random.Generator) -> None:
        """Each element's descriptors are centred and scaled by its own atoms, and it has its own biases."""
        numbers, features = np.concatenate([each.numbers for each in X]), np.vstack([each.features for each in X])
        self.elements_, rows = np.unique(numbers, return_inverse=True)
        self.centres_ = np.array([features[rows == row].mean(axis=0) for row in range(len(self.elements_))])
        centred = features - self.centres_[rows]
        scales = (
            np.array(
                [np.hypot(centred[rows == row].std(axis=0), centred.std(axis=0)) for row in range(len(self.elements_))]
            )
            + 1e-4
        )
        self.scales_ = scales * max(np.sqrt(np.mean((centred / scales[rows]) ** 2)), 1e-3)
        inputs = features.shape[1]
        self.weights_ = (rng.standard_normal((inputs, self.hidden)) * self.gain / np.sqrt(inputs)).astype(np.float16)
        self.biases_ = (
            0.7 * (rng.standard_normal((len(self.elements_), self.hidden)) + rng.standard_normal(self.hidden))
        ).astype(np.float16)

    def _features(self, X: AtomSets) -> np.ndarray:
        """Each bond's signed sums of the hidden units and, for each element, of the inputs themselves."""
        weights, biases, sums = self.weights_.astype(float), self.biases_.astype(float), []
        for numbers, features, signs in X:
            is_element = numbers[:, None] == self.elements_  # an unseen element's atoms count for nothing
            rows = is_element.argmax(axis=1)
            inputs = (features - self.centres_[rows]) / self.scales_[rows]
            hidden = (signs * is_element.any(axis=1)) @ np.sqrt(1 + (inputs @ weights + biases[rows]) ** 2)
            linear = (is_element.T * signs) @ inputs
            sums.append(np.concatenate([hidden * self.block_scales_[0], linear.ravel() * self.block_scales_[1]]))
        return np.array(sums)


def _noise(kernel: np.ndarray, y: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each reference's noise variance, and the inverse of the kernel with it.

    The least is the ridge whose leave-one-molecule-out errors are smallest. Outliers then get more, as published sets
    hold some references that are plainly wrong.
    """
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]

    def inverted(noise: np.ndarray) -> np.ndarray:
        return scipy.linalg.cho_solve(scipy.linalg.cho_factor(kernel + np.diag(noise)), np.eye(len(y)))

    def left_out_error(ridge: float) -> float:
        inverse = inverted(np.full(len(y), ridge))
        dual = inverse @ y
        return sum(np.abs(np.linalg.solve(inverse[np.ix_(rows, rows)], dual[rows])).sum() for rows in members)

    noise = np.full(len(y), min(_RIDGES, key=left_out_error) / 2)  # half, as the outliers' share is set apart below
    for _ in range(3):
        inverse = inverted(noise)
        scores = inverse @ y / np.sqrt(inverse.diagonal())
        spread = np.median(np.abs(scores)) / 0.675 + 1e-12
        noise = noise + np.maximum((scores / spread / _OUTLYING) ** 2 - 1, 0) / inverse.diagonal()
    return noise, inverted(noise)
