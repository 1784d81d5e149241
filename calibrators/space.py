"""The functionals among which a search may choose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .functional import DECIMALS, WEIGHT_NAMES, Functional, Pair


@dataclass(frozen=True)
class Space:
    pairs: tuple[Pair, ...]
    lower: np.ndarray  # of (a0, aX, aC); a fixed weight has equal bounds
    upper: np.ndarray

    @property
    def free(self) -> np.ndarray:
        return self.lower < self.upper

    def __contains__(self, functional: Functional) -> bool:
        inside = (self.lower <= functional.weights) & (functional.weights <= self.upper)
        return functional.pair in self.pairs and bool(inside.all())

    def functional(self, pair: Pair, weights: Sequence[float] | np.ndarray) -> Functional:
        """The nearest functional inside the bounds whose weights have the reported number of decimals."""
        return Functional(*pair, *(np.clip(np.round(weights, DECIMALS), self.lower, self.upper) + 0.0).tolist())

    def on_bounds(self, functional: Functional) -> list[str]:
        """The free weights that have run into a bound."""
        touching = self.free & ((functional.weights == self.lower) | (functional.weights == self.upper))
        return [name for name, touches in zip(WEIGHT_NAMES, touching, strict=True) if touches]
