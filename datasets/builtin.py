"""The built-in sets, read from the data modules that ASE installs."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from ase.data import atomic_numbers, dbh24, g2, g2_1
from ase.symbols import string2symbols

from .errors import choose
from .reactions import Dataset, Distance, Reaction
from .species import Species, atom


def _species(name: str, record: Mapping[str, Any]) -> Species:
    positions = tuple((float(x), float(y), float(z)) for x, y, z in record["positions"])
    unpaired = round(sum(record["magmoms"] or [0]))
    return Species(
        name, tuple(string2symbols(record["symbols"])), positions, int(record.get("charge", 0)), unpaired + 1
    )


def _atomization(name: str, molecules: Iterable[str]) -> Dataset:
    """Experimental atomization energies De: enthalpies of formation less their zero-point and thermal parts."""
    species, reactions = {}, []
    for molecule in molecules:
        record = g2.data[molecule]
        species[molecule] = _species(molecule, record)
        atoms = Counter(species[molecule].symbols)
        species |= {symbol: atom(symbol) for symbol in atoms}
        reference = -record["enthalpy"] + record["ZPE"] + record["thermal correction"]
        reference += sum(n * (g2.data[s]["enthalpy"] - g2.data[s]["thermal correction"]) for s, n in atoms.items())
        subset = "g2-1" if molecule in g2_1.molecule_names else "g2-2"
        reactions.append(Reaction(molecule, {molecule: -1, **atoms}, round(reference, 6), subset=subset))
    return Dataset(name, species, tuple(reactions))


def _g1() -> Dataset:
    def is_light(molecule: str) -> bool:
        return all(atomic_numbers[s] <= 9 for s in string2symbols(g2.data[molecule]["symbols"]))

    dataset = _atomization("g1", ["H2", *filter(is_light, g2_1.molecule_names)])
    return dataset.having(dataclasses.replace(reaction, subset="") for reaction in dataset.reactions)


def _barriers() -> Dataset:
    records = {name.removeprefix("dbh24_"): record for name, record in dbh24.data.items()}
    reactions = []
    for entry in dbh24.dbh24_reaction_list.values():
        saddle = entry["tst"].removeprefix("dbh24_")
        for direction, side, key in (("forward", "initial", "Vf"), ("reverse", "final", "Vb")):
            coefficients = {saddle: 1} | {name.removeprefix("dbh24_"): -1 for name in entry[side]}
            reactions.append(Reaction(f"r{entry['number']} {direction}", coefficients, records[saddle][key]))
    return Dataset("dbh24", {name: _species(name, record) for name, record in records.items()}, tuple(reactions))


def _diatomics() -> Dataset:
    """Experimental equilibrium bond lengths: Huber and Herzberg, Constants of Diatomic Molecules (1979)."""
    lengths = {"H2": 0.7414, "LiH": 1.5957, "BeH": 1.3426, "CH": 1.1199, "NH": 1.0362, "OH": 0.9697, "HF": 0.9168}
    lengths |= {"Li2": 2.6729, "LiF": 1.5639, "CN": 1.1718, "CO": 1.1283, "N2": 1.0977, "NO": 1.1508, "O2": 1.2075}
    lengths |= {"F2": 1.4119}
    species = {
        name: dataclasses.replace(_species(name, g2.data[name]), positions=((0.0, 0.0, -r / 2), (0.0, 0.0, r / 2)))
        for name, r in lengths.items()
    }
    return Dataset("diatomics", species, (), tuple(Distance(name, name, (0, 1), r) for name, r in lengths.items()))


BUILT_IN: dict[str, Callable[[], Dataset]] = {
    "g1": _g1,
    "g2-1": lambda: _atomization("g2-1", g2_1.molecule_names),
    "g2-97": lambda: _atomization("g2-97", g2.molecule_names),
    "dbh24": _barriers,
    "diatomics": _diatomics,
}


@cache
def built_in(name: str) -> Dataset:
    return BUILT_IN[choose("dataset", name, BUILT_IN)]()
