"""The functional, the engine that evaluates it, and the search for its best weights."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .calibration import calibrate
    from .evaluation import evaluate
    from .exporting import export
    from .functional import Functional
    from .spec import CampaignSpec
    from .surveying import survey

__all__ = ["CampaignSpec", "Functional", "calibrate", "evaluate", "export", "survey"]

# Loaded on first use: workers and the command line import this package too, and their start-up time counts.
_HOMES = {
    "CampaignSpec": "spec",
    "Functional": "functional",
    "calibrate": "calibration",
    "evaluate": "evaluation",
    "export": "exporting",
    "survey": "surveying",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
