"""The built-in sets, read from the data modules that ASE installs."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from ase.data import atomic_numbers, dbh24, g2, g2_1
from ase.symbols import string2symbols

from .errors import choose
from .reactions import Dataset, Reaction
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
        reactions.append(Reaction(molecule, {molecule: -1, **atoms}, round(reference, 6)))
    return Dataset(name, species, tuple(reactions))


def _g1() -> Dataset:
    def is_light(molecule: str) -> bool:
        return all(atomic_numbers[s] <= 9 for s in string2symbols(g2.data[molecule]["symbols"]))

    return _atomization("g1", ["H2", *filter(is_light, g2_1.molecule_names)])


def _barriers() -> Dataset:
    records = {name.removeprefix("dbh24_"): record for name, record in dbh24.data.items()}
    reactions = []
    for entry in dbh24.dbh24_reaction_list.values():
        saddle = entry["tst"].removeprefix("dbh24_")
        for direction, side, key in (("forward", "initial", "Vf"), ("reverse", "final", "Vb")):
            coefficients = {saddle: 1} | {name.removeprefix("dbh24_"): -1 for name in entry[side]}
            reactions.append(Reaction(f"r{entry['number']} {direction}", coefficients, records[saddle][key]))
    return Dataset("dbh24", {name: _species(name, record) for name, record in records.items()}, tuple(reactions))


BUILT_IN: dict[str, Callable[[], Dataset]] = {
    "g1": _g1,
    "g2-1": lambda: _atomization("g2-1", g2_1.molecule_names),
    "g2-97": lambda: _atomization("g2-97", g2.molecule_names),
    "dbh24": _barriers,
}


@cache
def built_in(name: str) -> Dataset:
    return BUILT_IN[choose("dataset", name, BUILT_IN)]()
