"""Bond lengths, the cost of the trust figures, and published data. All of it takes about 30 minutes.

The sections `large_set` and `q_chem` read GMTKN55 and GSCDB138 from the folder that XCTUNE_REFERENCE_DATA names.
"""

import harness  # isort: skip - it limits threads before NumPy loads

import csv
import dataclasses
import itertools
import os
import re
from pathlib import Path

import numpy as np
import stock
from harness import command, median, row, speed_row, timed, verdict

from xctune.calibrators import CampaignSpec, calibrate, evaluate
from xctune.calibrators.functional import BASELINES, Functional
from xctune.calibrators.objective import Objective
from xctune.calibrators.runtime import local_runtime
from xctune.calibrators.trust import Resampling
from xctune.datasets.builtin import built_in
from xctune.datasets.sources import load_dataset
from xctune.datasets.units import KCAL_PER_HARTREE

PAIR = "--exchange", "B88", "--correlation", "LYP"


def published(name):
    return Path(os.environ["XCTUNE_REFERENCE_DATA"], name)


def lengths():
    ours, dataset = command("calibrate", "--dataset", "diatomics", *PAIR, repeats=3), built_in("diatomics")
    with stock.processes() as pool:
        engine = stock.Stock(pool, dataset)

        def rmse(point):
            found = engine.sweep(Functional("B88", "LYP", *point), stock.bond_length)
            return 100 * float(
                np.sqrt(np.mean([(found[each.species] - each.reference) ** 2 for each in dataset.distances]))
            )

        recipe = timed(stock.published_search, rmse, [(0.0, 1.0)] * 3)
        best = ours.result["best"]
        confirmed = rmse([best[name] for name in ("a0", "ax", "ac")])
    name = f"Published recipe with geomeTRIC, RMSE {recipe.result.fun:.3f} pm"
    speed_row("B88/LYP on `diatomics`", name, recipe.seconds, ours.seconds, 20, f", RMSE {best['rmse']:.3f} pm")
    row("Its lengths by stock optimisation", f"RMSE {confirmed:.3f} pm", f"RMSE {best['rmse']:.3f} pm", "", "")


def trust():
    for loss in ("rmse", "mae"):
        whole, spec = command("calibrate", "--loss", loss, repeats=3), CampaignSpec.of(loss=loss)
        with local_runtime() as runtime:
            best = calibrate(spec, runtime=runtime).best.functional
            objective = Objective(built_in("g1"), spec.level, runtime, loss)
            forecast, labels = objective(best, ""), np.zeros(32)

        def figures(forecast=forecast, objective=objective, spec=spec, best=best, labels=labels):
            resampling = Resampling(forecast, objective.loss, spec.space, best, 0)
            resampling.trust({name: forecast.residuals(each) for name, each in BASELINES.items()})
            resampling.half_widths(forecast, labels, labels)

        seconds = median([timed(figures) for _ in range(5)]).seconds
        share = seconds / (whole.seconds - seconds)
        times = f"The rest of the run: {whole.seconds - seconds:.2f} s", f"{seconds:.3f} s", f"{share:+.0%}"
        row(f"Trust figures, 30 pairs on `g1`, {loss.upper()}", *times, verdict("+10%", share <= 0.1))


def large_set():
    with harness.peak_memory() as peak:
        run = command("calibrate", "--dataset", f"{published('gmtkn55')}:W4-11,BH76", "--basis", "def2-SVP")
    result = run.result
    failed = sum(bool(trial["failure"]) for trial in result["trials"])
    outcome = f"{run.seconds:.0f} s, {peak[0]:.1f} GB, {result['sweeps']} sweeps"
    row("30 pairs on W4-11 and BH76 at def2-SVP", "", outcome, "", verdict("no failure", not failed))
    row("Its functional", "", result["best"], f"Cross-validated {result['trust']['cross_validated']['rmse']:.2f}", "")
    for each in result["sets"]:
        others = ", ".join(f"{name} {errors['rmse']:.2f}" for name, errors in each["baselines"].items())
        row(f"RMSE on {each['name']}", others, f"{each['rmse']:.2f}", "", "")


def q_chem():
    """Every reaction whose species have at most 126 functions of def2-QZVPPD. Grid level 5 is the nearest to
    Q-Chem's (99, 590)."""
    folder = published("gscdb138")
    dataset = load_dataset(str(folder))
    with (folder / "reactions.csv").open() as file:
        theirs = {each["Reaction"]: each for each in csv.DictReader(file)}

    def is_small(name):
        comment = (folder / f"xyz_files/{name}.xyz").read_text() if name != "H+" else ""
        return "basis=def2-QZVPPD" in comment and int(re.search(r"num_basis=(\d+)", comment)[1]) <= 126

    with (folder / "total_energies.csv").open() as file:
        totals = {each["species"]: each for each in csv.DictReader(file)}
    small = dataset.having(each for each in dataset.reactions if all(map(is_small, each.members)))
    with local_runtime() as runtime:
        runtime.load_dataset = lambda _: small
        for name, functional in BASELINES.items():
            result = evaluate(dataclasses.asdict(functional), basis="def2-QZVPPD", grid=5, runtime=runtime)
            gaps = {each.name: each.computed - float(theirs[each.name][f"{name}_kcal"]) for each in result.reactions}
            apart = {reaction: round(gap, 3) for reaction, gap in gaps.items() if abs(gap) > 0.05}
            largest = max(abs(gap) for reaction, gap in gaps.items() if reaction not in apart)
            work = f"{name}: {len(gaps)} reactions of {len(small.species)} species"
            row(
                work,
                "Q-Chem",
                f"within {largest:.3f} kcal/mol{f', but for {apart}' if apart else ''}",
                "",
                verdict("0.05", not apart),
            )
            differing = {n: e - float(totals[n][f"{name}_hartree"]) for n, e in result.species.items()}
            singlets = [n for n, gap in differing.items() if gap > 5e-5 and small.species[n].multiplicity == 1]
            with stock.processes() as pool:
                drops = pool.map(
                    stock.gain_by_breaking_spin, [small.species[n] for n in singlets], itertools.repeat(functional)
                )
                for species, drop in zip(singlets, drops, strict=True):
                    found = f"{KCAL_PER_HARTREE * differing[species]:.2f} kcal/mol above Q-Chem"
                    row(
                        f"{name}: {species}",
                        f"An unrestricted singlet is {KCAL_PER_HARTREE * drop:.2f} lower",
                        found,
                        "",
                        "",
                    )


if __name__ == "__main__":
    harness.main([lengths, trust, large_set, q_chem])
