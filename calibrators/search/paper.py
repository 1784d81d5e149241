"""The published search: Latin-hypercube points, then plain GP-UCB on the loss, with the codes taken by `floor`.

Vargas-Hernandez, J. Phys. Chem. A 124, 4053 (2020).
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from skopt import Optimizer
from skopt.sampler import Lhs

from ..functional import Functional, Pair
from ..space import Space
from .trial import Trial, is_spent

INITIAL_POINTS = 15


@dataclass(frozen=True)
class Paper:
    """Works in a unit cube: an axis for each free weight, and one for each code that has a choice."""

    space: Space
    kappa: float
    seed: int

    @property
    def _codes(self) -> list[list[str]]:
        return [list(dict.fromkeys(names)) for names in zip(*self.space.pairs, strict=True)]

    @property
    def _axes(self) -> np.ndarray:
        return np.array([*self.space.free, *(len(names) > 1 for names in self._codes)])

    def propose(self, trials: Sequence[Trial]) -> Functional | None:
        """None only when the space has no untried point."""
        rng = np.random.default_rng([self.seed, len(trials)])
        cube = [(0.0, 1.0)] * int(self._axes.sum())
        solved = [trial for trial in trials if trial.forecast]
        if not cube:
            point = []
        elif len(trials) < INITIAL_POINTS or not solved:
            design = Lhs(criterion=None).generate(cube, INITIAL_POINTS, random_state=self.seed)
            point = design[len(trials) % INITIAL_POINTS]
        else:
            point = self._lowest_bound(cube, solved, int(rng.integers(2**31)))
        # scikit-optimize may propose a point again, and knows nothing of failed ones.
        candidates = map(self._functional, [point, *rng.uniform(size=(200, len(cube)))])
        return next((each for each in candidates if not is_spent(each, trials)), None)

    def _lowest_bound(self, cube: list[tuple[float, float]], solved: list[Trial], seed: int) -> list[float]:
        optimizer = Optimizer(
            cube, "GP", n_initial_points=0, acq_func="LCB", acq_func_kwargs={"kappa": self.kappa}, random_state=seed
        )
        with warnings.catch_warnings(action="ignore"):
            optimizer.tell([self._point(trial.functional) for trial in solved], [trial.loss for trial in solved])
            return optimizer.ask()

    def _functional(self, point: Sequence[float] | np.ndarray) -> Functional:
        full = np.zeros(5)
        full[self._axes] = point
        names = (
            names[min(int(x * len(names)), len(names) - 1)] for names, x in zip(self._codes, full[3:], strict=True)
        )
        return self.space.functional(Pair(*names), self.space.lower + full[:3] * (self.space.upper - self.space.lower))

    def _point(self, functional: Functional) -> list[float]:
        """A code stands in the middle of its interval, as a stored trial does not say where in it the point fell."""
        widths = np.where(self.space.free, self.space.upper - self.space.lower, 1)
        codes = [
            (names.index(name) + 0.5) / len(names) for names, name in zip(self._codes, functional.pair, strict=True)
        ]
        return np.array([*(functional.weights - self.space.lower) / widths, *codes])[self._axes].tolist()
