"""The error that a calibration minimises."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

LossName = Literal["rmse", "mae"]


@dataclass(frozen=True)
class Loss:
    """Residuals are in kcal/mol, with reactions on the last axis."""

    name: LossName
    weights: np.ndarray  # (..., reactions), summing to 1 over reactions

    @classmethod
    def weighted(cls, name: LossName, weights: np.ndarray) -> "Loss":
        return cls(name, weights / weights.sum(axis=-1, keepdims=True))

    def rmse(self, residuals: np.ndarray) -> np.ndarray:
        return np.sqrt(np.vecdot(residuals**2, self.weights))

    def mae(self, residuals: np.ndarray) -> np.ndarray:
        return np.vecdot(np.abs(residuals), self.weights)

    def __call__(self, residuals: np.ndarray) -> np.ndarray:
        return self.rmse(residuals) if self.name == "rmse" else self.mae(residuals)

    def gradient(self, residuals: np.ndarray) -> np.ndarray:
        if self.name == "mae":
            return self.weights * np.sign(residuals)
        return self.weights * residuals / np.maximum(self.rmse(residuals), 1e-12)[..., None]
