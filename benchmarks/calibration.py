"""Calibration, surveys and single sweeps, beside stock PySCF on the same cores. All of it takes about 45 minutes."""

import harness  # isort: skip - it limits threads before NumPy loads

import functools

import numpy as np
import optuna
import stock
from ase.build import molecule
from harness import command, median, row, speed_row, timed, verdict
from scipy.optimize import lsq_linear

from xctune.calibrators.functional import B3LYP, CORRELATIONS, EXCHANGES, PBE0, Functional
from xctune.calibrators.level import Level
from xctune.calibrators.objective import Objective
from xctune.calibrators.runtime import local_runtime
from xctune.calibrators.sweeps import Sweeper
from xctune.datasets.builtin import built_in
from xctune.datasets.reactions import Dataset
from xctune.datasets.species import Species

G1 = built_in("g1")
TOLERANCE = 0.01  # kcal/mol


def b88_lyp(weights):
    return Functional("B88", "LYP", *map(float, weights))


def published_recipe(functional_at, dimensions):
    with stock.processes() as pool:
        engine = stock.Stock(pool, G1)
        return timed(stock.published_search, lambda point: engine.rmse(functional_at(point)), dimensions)


@functools.cache
def recipe_for_one_pair():
    return published_recipe(b88_lyp, [(0.0, 1.0)] * 3)


def experts_script(engine):
    """Least squares on stored terms from B3LYP on, until a step is expected to gain less than the tolerance."""
    weights = np.array(B3LYP.weights)
    while True:
        table = engine.reactions(engine.sweep(b88_lyp(weights), stock.energy_and_slopes))
        residuals = table[:, 0] - engine.references
        step = lsq_linear(table[:, 1:], -residuals, bounds=(-weights, 1 - weights))
        now, expected = (np.sqrt(np.mean(each**2)) for each in (residuals, step.fun))
        if now - expected < TOLERANCE:
            return now
        weights += step.x


def optuna_trials(seed, loss, goal):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed))
    study.optimize(
        lambda trial: loss(b88_lyp(trial.suggest_float(name, 0, 1) for name in "abc")),
        n_trials=150,
        callbacks=[lambda study, _: study.stop() if study.best_value <= goal else None],
    )
    return len(study.trials)


def one_pair():
    ours = command("calibrate", "--exchange", "B88", "--correlation", "LYP", repeats=5)
    best, sweeps = ours.result["best"], ours.result["sweeps"]
    recipe = recipe_for_one_pair()
    name = f"Published recipe, 55 sweeps, RMSE {recipe.result.fun:.3f}"
    speed_row("B88/LYP on `g1`", name, recipe.seconds, ours.seconds, 50, f", RMSE {best['rmse']:.4f}")
    row("The same", "55 sweeps", f"{sweeps} sweeps", "", verdict("5 sweeps", sweeps <= 5))

    with stock.processes() as pool:
        engine = stock.Stock(pool, G1)
        expert, sweep = timed(experts_script, engine), timed(stock.Stock(pool, G1).rmse, B3LYP)
    name = f"Expert's script, {engine.sweeps} sweeps, RMSE {expert.result:.3f}"
    speed_row("The same", name, expert.seconds, ours.seconds, 2.5)

    # Optuna searches the frozen-density loss at the optimum, and is charged a stock sweep for each trial.
    with local_runtime() as runtime:
        objective = Objective(G1, Level.of(), runtime)
        forecast = objective(b88_lyp(best[name] for name in ("a0", "ax", "ac")), "")
    goal = best["rmse"] + TOLERANCE
    runs = [
        timed(optuna_trials, seed, lambda f: float(objective.loss(forecast.residuals(f))), goal) for seed in range(5)
    ]
    middle = sorted(runs, key=lambda run: run.result)[2]
    name = f"Optuna's GP sampler, {middle.result} sweeps (median of 5 seeds), estimated"
    speed_row("The same", name, middle.seconds + middle.result * sweep.seconds, ours.seconds, 30)


def all_pairs():
    def functional_at(point):
        return Functional([*EXCHANGES][int(point[3]) - 1], [*CORRELATIONS][int(point[4]) - 1], *point[:3])

    ours = command("calibrate", repeats=5)
    recipe = published_recipe(functional_at, [*[(0.0, 1.0)] * 3, (1.0, 5.999), (1.0, 6.999)])
    row(
        "Choosing among the 30 pairs",
        f"Published recipe with codes, 55 sweeps, RMSE {recipe.result.fun:.3f}: {recipe.seconds:.1f} s",
        f"{ours.seconds:.2f} s, {ours.result['sweeps']} sweeps, RMSE {ours.result['best']['rmse']:.4f}",
        f"{recipe.seconds / ours.seconds:.1f}x",
        verdict("10 sweeps", ours.result["sweeps"] <= 10),
    )


def survey():
    ours = command("survey", repeats=3)
    speed_row("`survey`", "30 times the published recipe", 30 * recipe_for_one_pair().seconds, ours.seconds, 200)


def compare_sweeps(dataset, basis, target, repeats=1):
    """A cold sweep at B3LYP, start-up included, then a further one at PBE0. Both are set against stock PBE0."""

    def ours():
        with local_runtime() as runtime:
            sweeper = Sweeper(dataset.species.values(), Level.of(basis), runtime)
            return [timed(sweeper.sweep, each, "") for each in ([B3LYP, PBE0] if target else [PBE0])]

    with harness.peak_memory() as peak:
        runs = [ours() for _ in range(repeats)]
    with stock.processes() as pool:
        theirs = median([timed(stock.Stock(pool, dataset, basis).sweep, PBE0) for _ in range(repeats)])
    work = f"`{dataset.name}` at {basis}"
    speed_row(
        f"Cold sweep, {work}", "Stock", theirs.seconds, median([r[0] for r in runs]).seconds, 1, f", {peak[0]:.1f} GB"
    )
    if target:
        speed_row(f"Further sweep, {work}", "Stock", theirs.seconds, median([r[1] for r in runs]).seconds, target)
    gaps = {name: solution.energy(PBE0) - theirs.result[name] for name, solution in runs[0][-1].result.items()}
    lower = [f"; {name} is {-gap:.1e} Eh lower" for name, gap in gaps.items() if gap < -1e-5]
    largest = max(abs(gap) for gap in gaps.values() if gap >= -1e-5)
    row("Its energies", "Stock", f"within {largest:.1e} Eh{''.join(lower)}", "", verdict("1e-5 Eh", largest <= 1e-5))


def sweeps():
    compare_sweeps(G1, "6-31G(d)", 10, repeats=3)
    compare_sweeps(built_in("g2-97"), "6-31G(d)", 5)
    compare_sweeps(built_in("dbh24"), "def2-TZVP", 3)


def large():
    """Two species of 20 atoms, so that the baseline has work for two cores. Neither's exact integrals fit in memory."""
    species = {}
    for name, (first, second) in {"a": ("C3H7Cl", "CH3CH2OH"), "b": ("CH3COCH3", "C2H6NH")}.items():
        atoms, other = molecule(first), molecule(second)
        other.translate((0.5, 1.0, 4.5))
        atoms += other
        species[name] = Species(name, tuple(atoms.symbols), tuple(map(tuple, atoms.positions.tolist())), 0, 1)
    compare_sweeps(Dataset("two 20-atom complexes", species, ()), "def2-TZVP", target=None)


if __name__ == "__main__":
    harness.main([one_pair, all_pairs, survey, sweeps, large])
