import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pyscf.dft import libxc

from xctune.calibrators.functional import B3LYP, CORRELATIONS, EXCHANGES, PBE0, Functional

DENSITY = np.array([[0.3, 0.02, 5.0], [0.1, 0.01, 2.0], [0.0, 0.02, 1.0], [0.2, 0.0, 3.0]])
weights = st.floats(0, 1)


def energy_density(xc):
    return libxc.eval_xc(xc, DENSITY if libxc.is_gga(xc) else DENSITY[0])[0]


@given(
    st.builds(Functional, st.sampled_from([*EXCHANGES]), st.sampled_from([*CORRELATIONS]), weights, weights, weights)
)
@example(Functional("PBE", "PBE", 0.5, 0.6, 1))
@example(Functional("B88", "LYP", 1e-5, 1, 1))
@example(Functional("G96", "P86", 0, 1, 1))
@example(Functional("B88", "LYP", 1, 0, 0))
def test_pyscf_reads_the_functional_that_was_meant(functional):
    expected = sum(weight * energy_density(term) for term, weight in functional.grid_terms.items())
    assert energy_density(functional.pyscf_xc) == pytest.approx(expected, abs=1e-10)
    assert libxc.hybrid_coeff(functional.pyscf_xc) == pytest.approx(functional.a0, abs=1e-11)


@pytest.mark.parametrize(
    ("functional", "name"),
    [(B3LYP, "HYB_GGA_XC_B3LYP"), (Functional("B88", "V5LYP", 0.2, 0.72, 0.81), "B3LYP5"), (PBE0, "HYB_GGA_XC_PBEH")],
)
def test_known_hybrids_equal_libxcs(functional, name):
    assert energy_density(functional.pyscf_xc) == pytest.approx(energy_density(name), abs=1e-12)


@pytest.mark.parametrize("name", ["P86", "PW91", "PBE", "VP86"])
def test_a_correlation_reduces_to_its_local_part_in_a_uniform_gas(name):
    gga, local = CORRELATIONS[name]
    uniform = DENSITY * [[1], [0], [0], [0]]
    assert libxc.eval_xc(gga, uniform)[0] == pytest.approx(energy_density(local), abs=1e-10)
