import csv
import dataclasses

import numpy as np
import pytest
from molecules import stock
from pyscf.geomopt.geometric_solver import optimize
from samples import write

from xctune.calibrators import calibrate, evaluate
from xctune.calibrators.functional import B3LYP, PBE0, Functional
from xctune.calibrators.lengths import Lengths
from xctune.calibrators.level import Level
from xctune.datasets.builtin import built_in
from xctune.datasets.errors import InputError
from xctune.datasets.sources import load_dataset
from xctune.datasets.units import KCAL_PER_HARTREE

PAIR = {"exchange": "B88", "correlation": "LYP"}
G1 = built_in("g1")


def serving(runtime, **datasets):
    return dataclasses.replace(runtime, load_dataset=lambda name: datasets.get(name) or load_dataset(name))


def changed(dataset, change):
    return dataset.having(
        dataclasses.replace(each, **change(index, each)) for index, each in enumerate(dataset.targets)
    )


def test_ions_and_the_bare_proton_are_computed(real, tmp_path):
    result = evaluate(dataclasses.asdict(B3LYP), dataset=write(tmp_path), runtime=real)
    species = load_dataset(str(tmp_path)).species
    acidity = (stock(species["OH-"], "B3LYP").e_tot - stock(species["H2O"], "B3LYP").e_tot) * KCAL_PER_HARTREE
    assert result.species["H+"] == 0
    assert result.reactions[1].computed == pytest.approx(acidity, abs=2e-3)


def test_tuned_b88_lyp_transfers_to_the_rest_of_g2_1(real):
    result = calibrate(PAIR, test="g2-1", runtime=real)
    test = result.test
    assert len(test.reactions) == 24 and result.sweeps == len(result.trials) + 3
    assert (test.rmse, test.baselines["B3LYP"].rmse, test.baselines["PBE0"].rmse) == pytest.approx(
        (7.01, 8.88, 9.89), abs=0.02
    )
    assert result.best.rmse < result.trust.cross_validated.rmse
    assert all(each.low < each.computed < each.high for each in test.reactions)


def test_test_rows_never_touch_the_search(stand_in):
    def with_test_rows(shift):
        return changed(G1, lambda n, each: {"split": "test", "reference": each.reference + shift} if n % 4 == 0 else {})

    one, other = (calibrate(dataset="mine", runtime=serving(stand_in, mine=with_test_rows(shift))) for shift in (0, 50))
    assert (one.trials, one.trust, len(one.reactions)) == (other.trials, other.trust, 24)
    assert other.test.rmse > one.test.rmse + 40


def test_a_test_set_that_is_all_trained_on_is_refused(stand_in):
    with pytest.raises(InputError, match="holds nothing that is not also trained on"):
        calibrate(dataset="g2-97", test="g1", runtime=stand_in)


def test_several_datasets_have_their_own_weights_and_errors(stand_in):
    even, tilted = (calibrate(PAIR, dataset=["g1", "dbh24"], weight=[w, 1], runtime=stand_in) for w in (1, 100))
    assert [(each.name, each.count) for each in tilted.sets] == [("g1", 32), ("dbh24", 24)]
    assert tilted.sets[0].rmse < even.sets[0].rmse and tilted.sets[1].rmse > even.sets[1].rmse
    squares = [each.rmse**2 for each in tilted.sets]
    assert tilted.best.rmse == pytest.approx(np.sqrt(np.average(squares, weights=[3200, 24])))


@pytest.mark.parametrize(
    ("factor", "hint"), [(-1, "opposite sign"), (4.184, "is in kJ/mol"), (1 / 23.0605, "is in eV")]
)
def test_a_wrong_sign_or_unit_is_pointed_out(real, factor, hint):
    slipped = changed(G1, lambda _, each: {"reference": each.reference * factor} if each.name == "CO" else {})
    [note] = calibrate(PAIR, dataset="mine", a0=0.2, ax=0.72, ac=0.81, runtime=serving(real, mine=slipped)).notes
    assert note.startswith("Check CO") and hint in note


def test_too_few_reactions_give_a_note_in_place_of_intervals(stand_in, tmp_path):
    result = calibrate(dataset=write(tmp_path), runtime=stand_in)
    assert result.trust is None and any(note.startswith("Too few") for note in result.notes)


def test_a_second_basis_is_checked_before_any_scf_and_then_calibrated_in(real):
    small = serving(real, mine=G1.having(G1.reactions[:9]))
    with pytest.raises(InputError, match="no functions for"):
        calibrate(dataset="g2-1", basis="4-31G", transfer_basis="6-311G(2df)", runtime=small)
    result = calibrate(PAIR, dataset="mine", basis="STO-3G", transfer_basis="6-31G(d)", recalibrate=True, runtime=small)
    direct, transfer = calibrate(PAIR, dataset="mine", runtime=small), result.transfer
    there = evaluate(dataclasses.asdict(result.best.functional), dataset="mine", runtime=small)
    assert transfer.transferred.rmse == pytest.approx(there.rmse)
    assert transfer.best.rmse == pytest.approx(direct.best.rmse, abs=0.01)


def test_calibrated_bond_lengths_are_those_of_a_stock_optimisation(real):
    diatomics = built_in("diatomics")
    few = diatomics.having(each for each in diatomics.distances if each.name in ("H2", "OH", "HF", "CO", "LiH"))
    result = calibrate(PAIR, dataset="few", ac=0.81, runtime=serving(real, few=few))
    assert result.unit == "pm" and result.best.rmse < result.baselines["B3LYP"].rmse and result.sweeps <= 8
    for name in ("OH", "LiH"):
        relaxed = optimize(stock(few.species[name], result.pyscf_xc), convergence_grms=2e-5, convergence_gmax=3e-5)
        length = np.linalg.norm(np.subtract(*relaxed.atom_coords("angstrom")))
        assert next(each.computed for each in result.distances if each.name == name) == pytest.approx(length, abs=2e-4)


def test_one_optimisation_forecasts_a_polyatomics_distances(real, tmp_path):
    table = "name,species,atom1,atom2,reference\nOH,H2O,1,2,0.9578\nHH,H2O,2,3,1.5144\n"
    lengths = Lengths(
        load_dataset(str(write(tmp_path, {"reactions.csv": None, "distances.csv": table}))), Level.of(), real
    )
    other = Functional("mPW", "PW91", 0.3, 0.7, 0.9)
    here, there = lengths.table(B3LYP, ""), lengths.table(other, "")
    change = there @ other.coefficients - here @ B3LYP.coefficients
    assert np.abs(change).min() > 0.003
    assert here @ other.coefficients - here @ B3LYP.coefficients == pytest.approx(change, rel=0.1)


def test_q_chems_reaction_energies_are_reproduced(real, reference_data):
    """A few small ones. `benchmarks/own_data.py` does more."""
    gscdb = load_dataset(str(reference_data / "gscdb138"))
    with (reference_data / "gscdb138/reactions.csv").open() as file:
        rows = {row["Reaction"]: row for row in csv.DictReader(file)}

    def is_tiny(reaction):
        return reaction.subset.startswith("TAE") and any(
            name[6:] in ("h2", "nh", "ch", "oh", "hf") for name in reaction.members
        )

    runtime = serving(real, tiny=gscdb.having(filter(is_tiny, gscdb.reactions)))
    for name, functional in (("B3LYP", B3LYP), ("PBE0", PBE0)):
        result = evaluate(dataclasses.asdict(functional), dataset="tiny", basis="def2-QZVPPD", grid=5, runtime=runtime)
        expected = [float(rows[each.name][f"{name}_kcal"]) for each in result.reactions]
        assert len(expected) >= 5 and [each.computed for each in result.reactions] == pytest.approx(expected, abs=0.05)
