import ast
import csv
from collections import Counter

import openpyxl
import pytest
from samples import WATER, write
from scipy.spatial.distance import pdist

from xctune.datasets.draft import DatasetError
from xctune.datasets.errors import InputError
from xctune.datasets.sources import load_dataset


def chemistry(dataset, reaction):
    """A reaction's terms and its species' distances, whatever their names, atom order and orientation."""
    terms = sorted(
        (sorted(each.symbols), each.charge, each.multiplicity, n, sorted(pdist(each.positions)))
        for each, n in ((dataset.species[name], n) for name, n in reaction.coefficients.items())
    )
    return [term[:4] for term in terms], [distance for term in terms for distance in term[4]]


def test_gmtkn55_and_accdb_give_the_same_307_reactions(reference_data):
    gmtkn55, accdb = (
        load_dataset(f"{reference_data}/{path}") for path in ("gmtkn55", "accdb/GMTKN55_DatasetEval_kcal.csv")
    )
    theirs = {each.name: each for each in accdb.reactions}
    assert len(gmtkn55.reactions) == len(theirs) == 307
    for reaction in gmtkn55.reactions:
        tolerance = 0.006 if "BH76/c2h5_1" in reaction.members else 1e-4  # ACCDB has one of GMTKN55's two ethyls
        terms, distances = chemistry(accdb, theirs[reaction.name])
        assert chemistry(gmtkn55, reaction) == (terms, pytest.approx(distances, abs=tolerance)), reaction.name
        assert reaction.reference == pytest.approx(theirs[reaction.name].reference, abs=0.011)


def test_gmtkn55_matches_its_publishers_own_parse(reference_data):
    ours = load_dataset(str(reference_data / "gmtkn55"))
    with (reference_data / "gmtkn55/PBEh-3c_reactions_subset.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row, reaction in zip(rows, ours.reactions, strict=True):
        expected = Counter()
        for name, n in zip(ast.literal_eval(row["Reaction"]), ast.literal_eval(row["Stochiometry"]), strict=True):
            expected[name.lower()] += n
        found = {name.partition("/")[2].lower(): n for name, n in reaction.coefficients.items() if name != "H+"}
        assert (found, reaction.reference) == (expected, float(row["ReferenceValue"]))


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("gmtkn55/BH76", 76),
        ("gmtkn55/BH76:bh76rc", 30),
        ("gmtkn55:W4-11,G21EA", 165),
        ("accdb", 383),
        ("accdb:HTBH38", 38),
        ("gscdb138", 359),
        ("gscdb_bde:RSE43", 43),
    ],
)
def test_subsets_are_had_by_name(reference_data, source, count):
    assert len(load_dataset(f"{reference_data}/{source}").reactions) == count


def test_gscdb_references_are_converted_from_hartree(reference_data):
    with (reference_data / "gscdb138/reactions.csv").open() as file:
        expected = {row["Reaction"]: float(row["Reference_kcal"]) for row in csv.DictReader(file)}
    found = {each.name: each.reference for each in load_dataset(str(reference_data / "gscdb138")).reactions}
    assert found == pytest.approx(expected, abs=2e-3)  # its kcal column has another conversion factor


ATOMS = {"h": "1\n0 2\nH 0 0 0\n", "o": "1\n0 3\nO 0 0 0\n", "w": WATER}


def test_a_res_file_is_never_run(tmp_path):
    files = {f"SET/{name}/struc.xyz": text for name, text in ATOMS.items()} | {"SET/h/.UHF": "1\n", "SET/o/.UHF": "2"}
    script = f"touch {tmp_path}/ran\n$tmer {{w,h,o}}/$f x -1 2 1 $w 232.9 # water\n"
    write(tmp_path, files | {"SET/.res": script, "reactions.csv": None})
    assert load_dataset(str(tmp_path)).reactions[0].coefficients == {"w": -1, "h": 2, "o": 1}
    write(tmp_path, {"SET/.res": script + f"$tmer $(touch>{tmp_path}/ran)/$f x 1 $w 1\n", "reactions.csv": None})
    with pytest.raises(DatasetError, match="line 3: There is no file"):
        load_dataset(str(tmp_path))
    assert not (tmp_path / "ran").exists()
    with pytest.raises(InputError, match="Did you mean 'SET'"):
        load_dataset(f"{tmp_path}:SETT")


@pytest.mark.parametrize(("suffix", "value"), [("", 0.370671), ("_kcal", 232.6), ("_kj", 973.198)])
def test_accdbs_repository_has_units_in_its_file_names(tmp_path, suffix, value):
    table = f"Databases/Mine/DatasetEval{suffix}.csv"
    write(
        tmp_path,
        {f"Geometries/{n}.xyz": text for n, text in ATOMS.items()}
        | {table: f"S_1,-1,w,2,h,1,o,{value}", "reactions.csv": None},
    )
    for path in (tmp_path, tmp_path / table, (tmp_path / table).parent):
        assert load_dataset(str(path)).reactions[0].reference == pytest.approx(232.6, abs=1e-3)


def test_gscdbs_repository_has_a_workbook_in_hartree(tmp_path):
    write(
        tmp_path, {f"xyz_files/{n}.xyz": text for n, text in ATOMS.items()} | {"Info/README": "", "reactions.csv": None}
    )
    workbook = openpyxl.Workbook()
    for row in (["Reaction", "Dataset", "Reference", "Stoichiometry"], ["S_1", "S", 0.370671, "-1,w,2,h,1,o"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "Info/DatasetEval.xlsx")
    assert load_dataset(str(tmp_path)).reactions[0].reference == pytest.approx(232.6, abs=1e-3)
