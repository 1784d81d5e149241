"""What one self-consistent calculation leaves behind."""

import hashlib
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from ..datasets.errors import CalculationError
from .functional import Functional
from .level import Level

ENGINE_REVISION = 1  # raise it with any change to the engine's numbers: stored solutions are then not reused


class NotConverged(CalculationError):
    """No solver found a self-consistent density."""


class Solution(NamedTuple):
    terms: np.ndarray  # hartree, in the order of functional.TERMS
    spin_square: np.ndarray  # a scalar
    orbitals: np.ndarray  # (spins, basis functions, occupied) in single precision, to start later calculations from

    def energy(self, functional: Functional) -> float:
        """The total in hartree: exact for the functional that was solved, and right to first order for any other."""
        return float(self.terms @ functional.coefficients)


@cache
def engine_version() -> str:
    return f"{ENGINE_REVISION}+pyscf{version('pyscf')}"


def content_key(calculation: str, subject: str, level: Level, functional: Functional) -> str:
    """Names a calculation's outcome by everything that determines it. `subject` is usually a species' fingerprint."""
    content = (calculation, subject, *vars(level).values(), functional.pyscf_xc, engine_version())
    return hashlib.sha256(repr(content).encode()).hexdigest()[:32]


def provenance(level: Level, functional: Functional) -> dict[str, Any]:
    """What is stored beside an outcome, so that it can be reproduced."""
    return {**vars(level), "xc": functional.pyscf_xc, "engine": engine_version()}
