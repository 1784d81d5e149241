"""The functional, the engine that evaluates it, and the search for its best weights."""

from typing import TYPE_CHECKING

from .lazy import on_first_use

if TYPE_CHECKING:
    from .calibration import calibrate
    from .evaluation import evaluate
    from .exporting import export
    from .functional import Functional
    from .spec import CampaignSpec
    from .surveying import survey

__all__ = ["CampaignSpec", "Functional", "calibrate", "evaluate", "export", "survey"]

__getattr__ = on_first_use(
    __name__,
    CampaignSpec="spec",
    Functional="functional",
    calibrate="calibration",
    evaluate="evaluation",
    export="exporting",
    survey="surveying",
)
