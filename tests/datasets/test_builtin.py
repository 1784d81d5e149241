from collections import Counter

import pytest

from xctune.datasets.builtin import BUILT_IN, built_in
from xctune.datasets.errors import InputError
from xctune.datasets.species import ELEMENTS, Species, atom


@pytest.mark.parametrize(("name", "reactions"), [("g1", 32), ("g2-1", 55), ("G2-97", 148), ("dbh24", 24)])
def test_sets_have_their_published_sizes(name, reactions):
    assert len(built_in(name).reactions) == reactions


def test_references_are_free_of_zero_point_energy():
    assert next(each for each in built_in("g1").reactions if each.name == "LiH").reference == pytest.approx(58.0032)


@pytest.mark.parametrize("name", BUILT_IN)
def test_reactions_conserve_atoms_and_charge(name):
    dataset = built_in(name)
    for reaction in dataset.reactions:
        change = Counter()
        for member, count in reaction.coefficients.items():
            change["charge"] += count * dataset.species[member].charge
            for symbol in dataset.species[member].symbols:
                change[symbol] += count
        assert not any(change.values()), reaction.name


def test_atoms_take_their_ground_state():
    multiplicities = {symbol: atom(symbol).multiplicity for symbol in ELEMENTS}
    expected = {"N": 4, "O": 3, "Cr": 7, "Fe": 5, "Pd": 1, "I": 2, "Gd": 9, "Au": 2, "Rn": 1}
    assert multiplicities.items() >= expected.items()


def test_a_wrong_spin_parity_is_refused():
    with pytest.raises(InputError, match=r"OH has 9 electrons.*cannot be 1"):
        Species("OH", ("O", "H"), ((0, 0, 0), (0, 0, 0.97)), 0, 1)


def test_an_unknown_set_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'g2-97'"):
        built_in("g297")
