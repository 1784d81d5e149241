"""A functional in the words of other programs."""

from collections.abc import Callable
from pathlib import Path

from ...datasets.errors import InputError, choose
from ...datasets.species import Species
from ..functional import Functional
from ..level import Level
from ..results import Calibration, Evaluation, Survey
from . import decks
from .descriptions import as_json, methods_paragraph

PROGRAMS: dict[str, Callable[[Functional, Level, Species], str]] = {
    "pyscf": decks.pyscf,
    "gaussian": decks.gaussian,
    "nwchem": decks.nwchem,
    "psi4": decks.psi4,
    "qchem": decks.qchem,
}
FORMATS = (*PROGRAMS, "json", "methods")

_WATER = Species("water", ("O", "H", "H"), ((0, 0, 0.11972), (0, 0.761562, -0.47888), (0, -0.761562, -0.47888)), 0, 1)


def export(
    source: Calibration | Evaluation | Survey | Functional,
    format: str = "pyscf",
    molecule: Species | str | Path | None = None,
    level: Level | None = None,
) -> str:
    """A whole input for `molecule` (a species or an XYZ file; water by default), or a description, in one of `FORMATS`.

    Of a calibration that went on in a second basis, it is that basis' functional.
    """
    if format.lower() == "orca":
        raise InputError(
            "ORCA cannot express these functionals: it has no PZ81 correlation and no Cartesian functions, and its "
            "manual contradicts itself on how local correlation is scaled."
        )
    format = choose("format", format.replace("-", ""), FORMATS)
    functional, own_level = chosen_functional(source)
    level, result = level or own_level, None if isinstance(source, Functional) else source
    if format == "json":
        return as_json(functional, level, result)
    if format == "methods":
        return methods_paragraph(functional, level, result)
    if isinstance(molecule, str | Path):
        from ...datasets.readers import read_species

        molecule = read_species(Path(molecule))
    return PROGRAMS[format](functional, level, molecule or _WATER)


def chosen_functional(source: Calibration | Evaluation | Survey | Functional) -> tuple[Functional, Level]:
    match source:
        case Functional():
            return source, Level.of()
        case Calibration() if source.transfer and source.transfer.best:
            return source.transfer.best.functional, source.transfer.settings.level
        case Calibration():
            return source.best.functional, source.settings.level
        case Evaluation():
            return source.functional.functional, source.settings.level
        case Survey() if source.pairs:
            return source.pairs[0].functional, source.settings.level
    raise InputError("This result holds no functional to export.")
