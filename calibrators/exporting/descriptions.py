"""A functional as data, and as a paragraph for a paper. The functionals' references are those that Libxc gives."""

import dataclasses
import json

from ..functional import CORRELATIONS, EXACT_EXCHANGE, Functional, fixed_point
from ..level import Level
from ..results import Calibration, Errors, Evaluation, Survey

_PW91 = "J. P. Perdew et al., Phys. Rev. B 46, 6671 (1992)"
_PBE = "J. P. Perdew, K. Burke and M. Ernzerhof, Phys. Rev. Lett. 77, 3865 (1996)"
_VWN = "S. H. Vosko, L. Wilk and M. Nusair, Can. J. Phys. 58, 1200 (1980)"
_PW92 = "J. P. Perdew and Y. Wang, Phys. Rev. B 45, 13244 (1992)"
_P86 = "J. P. Perdew, Phys. Rev. B 33, 8822 (1986)"
_EXCHANGES = {
    "B88": "A. D. Becke, Phys. Rev. A 38, 3098 (1988)",
    "PW91": _PW91,
    "mPW": "C. Adamo and V. Barone, J. Chem. Phys. 108, 664 (1998)",
    "G96": "P. M. W. Gill, Mol. Phys. 89, 433 (1996)",
    "PBE": _PBE,
}
_CORRELATION_TERMS = {
    "GGA_C_LYP": ("LYP", "C. Lee, W. Yang and R. G. Parr, Phys. Rev. B 37, 785 (1988)"),
    "GGA_C_P86": ("P86", _P86),
    "GGA_C_P86VWN": ("P86", _P86),
    "GGA_C_PW91": ("PW91", _PW91),
    "GGA_C_PBE": ("PBE", _PBE),
    "LDA_C_VWN_RPA": ("VWN-RPA", _VWN),
    "LDA_C_VWN": ("VWN5", _VWN),
    "LDA_C_PZ": ("PZ81", "J. P. Perdew and A. Zunger, Phys. Rev. B 23, 5048 (1981)"),
    "LDA_C_PW": ("PW92", _PW92),
    "LDA_C_PW_MOD": ("PW92", _PW92),
}
_THREE_PARAMETERS = "A. D. Becke, J. Chem. Phys. 98, 5648 (1993)"
_METHOD = "R. A. Vargas-Hernández, J. Phys. Chem. A 124, 4053 (2020)"
_PYSCF = "Q. Sun et al., J. Chem. Phys. 165, 102502 (2026)"
_LIBXC = "S. Lehtola, C. Steigemann, M. J. T. Oliveira and M. A. L. Marques, SoftwareX 7, 1 (2018)"

Result = Calibration | Evaluation | Survey | None


def as_json(functional: Functional, level: Level, result: Result) -> str:
    terms = {EXACT_EXCHANGE: functional.a0, **functional.grid_terms}
    described = dataclasses.asdict(functional) | {"terms": {name: round(weight, 12) for name, weight in terms.items()}}
    described |= {"pyscf_xc": functional.pyscf_xc, **dataclasses.asdict(level)}
    if result:
        described |= result.settings.model_dump(include={"dataset", "versions"})
    return json.dumps(described, indent=2) + "\n"


def methods_paragraph(functional: Functional, level: Level, result: Result) -> str:
    cited: dict[str, int] = {}

    def cite(reference: str) -> str:
        return f"[{cited.setdefault(reference, len(cited) + 1)}]"

    (gga, gga_source), (local, local_source) = (
        _CORRELATION_TERMS[term] for term in CORRELATIONS[functional.correlation]
    )
    a0, ax, ac = map(fixed_point, functional.weights)
    sentences = [
        f"We used the three-parameter hybrid {cite(_THREE_PARAMETERS)} Exc = a0 Ex(HF) + (1 - a0 - aX) Ex(Slater) + "
        f"aX Ex(GGA) + (1 - aC) Ec(local) + aC Ec(GGA), with {functional.exchange} exchange "
        f"{cite(_EXCHANGES[functional.exchange])}, {gga} correlation {cite(gga_source)}, {local} local correlation "
        f"{cite(local_source)}, and a0 = {a0}, aX = {ax}, aC = {ac}."
    ]
    if isinstance(result, Calibration):
        sentences += _calibration(result, cite(_METHOD))
    version = f" {result.settings.versions['pyscf']}" if result else ""
    sentences.append(
        f"Energies were computed self-consistently with PySCF{version} {cite(_PYSCF)} and Libxc {cite(_LIBXC)}, in the "
        f"{level.basis} basis with {'Cartesian' if level.cartesian else 'spherical'} functions on PySCF's "
        f"level-{level.grid} grid, with unrestricted orbitals for open shells."
    )
    return " ".join(sentences) + "\n\n" + "".join(f"[{number}] {reference}\n" for reference, number in cited.items())


def _calibration(result: Calibration, method: str) -> list[str]:
    def compared(errors: Errors, baselines: dict[str, Errors]) -> str:
        others = " and ".join(f"{getattr(each, result.loss):.2f} for {name}" for name, each in baselines.items())
        return f"{getattr(errors, result.loss):.2f} {result.unit}, against {others}"

    loss, version = result.loss.upper(), result.settings.versions["xctune"]
    counts = ((len(result.reactions), "reaction energies"), (len(result.distances), "bond lengths"))
    sentences = [
        f"The functional was chosen by Bayesian optimisation {method} with xctune {version}, to "
        f"minimise the {loss} of {' and '.join(f'{n} {what}' for n, what in counts if n)} ({result.settings.dataset})."
    ]
    if result.transfer and result.transfer.best:
        test = result.transfer.test
        sentences.append(f"Its {loss} on them is {compared(result.transfer.best, result.transfer.baselines)}.")
    else:
        test = result.test
        sentences.append(f"Its {loss} on them is {compared(result.best, result.baselines)}.")
        if result.trust:
            sentences.append(
                f"With the choice repeated inside each of {result.trust.folds} folds at frozen densities, the "
                f"cross-validated {loss} is {getattr(result.trust.cross_validated, result.loss):.2f}."
            )
    if test:
        count = len(test.reactions) + len(test.distances)
        sentences.append(f"On {count} held-out values ({test.dataset}) it is {compared(test, test.baselines)}.")
    return sentences
