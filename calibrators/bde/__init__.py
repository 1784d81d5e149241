"""Homolytic bond dissociation energies, and models that correct DFT's."""

from typing import TYPE_CHECKING

from ..lazy import on_first_use

if TYPE_CHECKING:
    from .model import Model
    from .network import AtomNetwork
    from .prediction import predict
    from .published import GRNN, MIVBPNN, SOMLSSVM
    from .training import train

__all__ = ["GRNN", "MIVBPNN", "SOMLSSVM", "AtomNetwork", "Model", "predict", "train"]

__getattr__ = on_first_use(
    __name__,
    **dict.fromkeys(("GRNN", "MIVBPNN", "SOMLSSVM"), "published"),
    AtomNetwork="network",
    Model="model",
    predict="prediction",
    train="training",
)
