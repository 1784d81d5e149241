import json
import os
import re
import shutil
import subprocess

import pytest
from molecules import G2, diatomic, stock

from xctune.calibrators import Functional, calibrate, export
from xctune.calibrators.engine.solve import solve
from xctune.calibrators.engine.system import System
from xctune.calibrators.functional import B3LYP
from xctune.calibrators.level import Level
from xctune.datasets.errors import InputError

# Each exchange and each correlation, open and closed shells, a negative Slater weight, and a core potential.
CASES = [
    (Functional("B88", "LYP", 0.14, 0.7706, 0.4957), G2["H2O"], "6-31G(d)"),
    (Functional("PW91", "P86", 0.1163, 1.0, 0.2972), G2["NH2"], "6-31G(d)"),
    (Functional("mPW", "PW91", 0.0928, 0.8639, 0.2884), G2["NH2"], "def2-SVP"),
    (Functional("G96", "PBE", 0.0757, 0.7676, 0.1212), G2["H2O"], "cc-pVDZ"),
    (Functional("PBE", "VP86", 0.0752, 1.0, 0.2323), G2["NH"], "6-31G(d)"),
    (Functional("B88", "V5LYP", 0.0, 0.7391, 1.0), G2["HF"], "6-31+G(d,p)"),
    (B3LYP, diatomic("H", "I", 1.61), "def2-SVP"),
]
each_case = pytest.mark.parametrize(
    ("functional", "species", "basis"), CASES, ids=[f"{f.pair} {s.name}" for f, s, _ in CASES]
)


def ours(functional, species, basis):
    return solve(System(species, Level.of(basis, grid=5), 2e9), functional).energy(functional)


def run_in(program, deck, folder, *arguments):
    if not (path := shutil.which(os.environ.get(f"XCTUNE_{program.upper()}", program))):
        pytest.skip(f"{program} is neither on PATH nor named by XCTUNE_{program.upper()}")
    (folder / "input.in").write_text(deck)
    env = os.environ | {"PSI_SCRATCH": str(folder), "OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_btl": "self"}
    return subprocess.run([path, "input.in", *arguments], cwd=folder, env=env, capture_output=True, text=True).stdout


@each_case
def test_nwchem_gives_our_energy(functional, species, basis, tmp_path):
    deck, expected = export(functional, "nwchem", species, Level.of(basis)), ours(functional, species, basis)
    found = float(re.findall(r"Total DFT energy =\s+(\S+)", run_in("nwchem", deck, tmp_path))[-1])
    if functional.exchange == "PW91":  # the difference is that between two sets of constants, and the deck says so
        assert "GGA_X_PW91_MOD" in deck and found == pytest.approx(expected, abs=2e-4)
        expected = stock(species, functional.pyscf_xc.replace("X_PW91", "X_PW91_MOD"), grid=5).e_tot
    assert found == pytest.approx(expected, abs=2e-5)


@each_case
def test_psi4_gives_our_energy(functional, species, basis, tmp_path):
    output = run_in("psi4", export(functional, "psi4", species, Level.of(basis)), tmp_path, "-o", "stdout")
    assert float(re.findall(r"Total Energy =\s+(\S+)", output)[-1]) == pytest.approx(
        ours(functional, species, basis), abs=2e-5
    )


@pytest.mark.parametrize(("functional", "species", "basis"), [CASES[1], CASES[-1]])
def test_the_pyscf_script_gives_our_energy(functional, species, basis):
    names = {}
    exec(export(functional, "pyscf", species, Level.of(basis, grid=5)), names)
    assert names["mf"].e_tot == pytest.approx(ours(functional, species, basis), abs=2e-6)


def test_gaussian_gets_b3lyps_documented_options_and_a_warning():
    deck = export(B3LYP, "Gaussian")
    assert "#P BLYP/6-31G(d) 6D 10F\nIOp(3/76=1000002000) IOp(3/77=0720008000) IOp(3/78=0810010000)\n" in deck
    assert "not run" in deck and deck.endswith("\n\n")
    assert "mPWV5LYP/Def2TZVP 5D 7F" in export(
        Functional("mPW", "V5LYP", 0.1, 0.2, 0.3), "gaussian", level=Level.of("def2-TZVP")
    )


def test_q_chem_gets_whole_functionals_and_a_warning():
    deck = export(B3LYP, "Q-Chem")
    assert "X Slater 0.08\nX B88 0.72\nC VWN1RPA 0.19\nC LYP 0.81\nK 0.2\n" in deck and "not run" in deck


@pytest.mark.parametrize(
    ("functional", "format", "basis", "reason"),
    [
        (B3LYP, "orca", "def2-SVP", "no PZ81"),
        (Functional("B88", "LYP", 0.12345, 0.7, 0.8), "gaussian", "def2-SVP", "four decimals"),
        (B3LYP, "gaussian", "pcseg-1", "no built-in pcseg-1"),
        (B3LYP, "molpro", "def2-SVP", "Unknown format"),
    ],
)
def test_what_a_program_cannot_express_is_refused(functional, format, basis, reason):
    with pytest.raises(InputError, match=reason):
        export(functional, format, level=Level.of(basis))


def test_a_calibration_is_described_with_its_figures_and_sources(stand_in):
    result = calibrate(exchange="G96", correlation="P86", test="g2-1", runtime=stand_in)
    paragraph, references = export(result, "methods").split("\n\n")
    assert all(
        f"{value:.2f}" in paragraph for value in (result.best.rmse, result.trust.cross_validated.rmse, result.test.rmse)
    )
    assert set(re.findall(r"\[\d+]", paragraph)) == set(re.findall(r"\[\d+]", references))
    assert "Gill" in references and "Zunger" in references
    assert json.loads(export(result, "json"))["terms"]["GGA_X_G96"] == result.best.ax
