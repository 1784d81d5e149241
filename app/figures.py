"""Every figure, as Plotly's JSON. The dashboard and the HTML report draw the same ones."""

import html
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from ..calibrators.functional import BASELINES, CORRELATIONS, EXCHANGES
from ..calibrators.results import BdePrediction, BdeTraining, Breakdown, Calibration, Contours, Landscape, TrialRecord
from .jobs.model import Job

# Okabe and Ito's colours, which stay apart for colour-blind readers and on either background.
BLUE, ORANGE, GREEN, PINK, GREY = "#2f8fd0", "#e08a00", "#009e73", "#cc79a7", "#8a919b"
_SYMBOLS = {
    "a0": "a<sub>0</sub> (exact exchange)",
    "ax": "a<sub>X</sub> (GGA exchange)",
    "ac": "a<sub>C</sub> (GGA correlation)",
}
_RESOLUTION = 150  # points that would fall on one of this many cells along each axis are drawn once


class Figure(BaseModel):
    id: str
    title: str
    caption: str = ""
    data: list[dict[str, Any]]
    layout: dict[str, Any]


def figures(job: Job, trials: Sequence[TrialRecord], landscape: Landscape | None) -> list[Figure]:
    loss, result = job.spec.get("loss", "rmse"), job.result
    label = f"{loss.upper()} ({getattr(result, 'unit', None) or (landscape.unit if landscape else 'kcal/mol')})"
    found = [_convergence(trials, loss, label)] if trials else []
    if landscape and len(landscape.pairs) > 1:
        found.append(_pairs(landscape, label))
    if landscape and landscape.contours:
        found += _contours(landscape.contours, trials, label)
    if isinstance(result, Breakdown):
        found += _parities(result)
    if isinstance(result, Calibration) and result.trust:
        found.append(_weights(result))
    training = result.bde if isinstance(result, Calibration) else result
    if isinstance(training, BdeTraining):
        found += _training(training)
    if isinstance(result, BdePrediction) and (known := _known_bonds(result)):
        found.append(known)
    return found


def _text(name: str) -> str:
    """Plotly reads tags in text, and entities."""
    return html.escape(name, quote=False)


def _axes(x: str, y: str, **more: Any) -> dict[str, Any]:
    return {
        "xaxis": {"title": {"text": x}} | more.pop("xaxis", {}),
        "yaxis": {"title": {"text": y}} | more.pop("yaxis", {}),
    } | more


def _distinct(x: Sequence[float], y: Sequence[float]) -> list[int]:
    points = np.column_stack([x, y])
    cells = (points - points.min(axis=0)) * _RESOLUTION // np.maximum(np.ptp(points, axis=0), 1e-12)
    return sorted(np.unique(cells, axis=0, return_index=True)[1].tolist())


def _markers(
    name: str, x: Sequence[float], y: Sequence[float], texts: Sequence[str], colour: str, **marker: Any
) -> dict[str, Any]:
    shown = range(len(x)) if len(x) < 400 else _distinct(x, y)
    return {
        "name": name,
        "mode": "markers",
        "x": [x[i] for i in shown],
        "y": [y[i] for i in shown],
        "text": [_text(texts[i]) for i in shown],
        "marker": {"color": colour, "size": 7, "opacity": 0.85} | marker,
        "hovertemplate": "%{text}<br>%{x:.4~f}, %{y:.4~f}<extra></extra>",
    }


def _line(name: str, x: Sequence[Any], y: Sequence[Any], colour: str, **line: Any) -> dict[str, Any]:
    return {
        "name": name,
        "mode": "lines",
        "x": list(x),
        "y": list(y),
        "line": {"color": colour, "width": 2} | line,
        "hoverinfo": "name+y",
    }


def _convergence(trials: Sequence[TrialRecord], loss: str, label: str) -> Figure:
    allowed = [trial for trial in trials if trial.allowed and not trial.failure]
    numbers, losses = [trial.number for trial in allowed], [getattr(trial, loss) for trial in allowed]
    baselines = {trial.label: getattr(trial, loss) for trial in trials if trial.label in BASELINES}
    last = max([len(BASELINES), *numbers])
    data = [
        _line(name, [0.5, last + 0.5], [value] * 2, c, dash="dash")
        for (name, value), c in zip(baselines.items(), (ORANGE, PINK), strict=False)
    ]
    if allowed:
        best = np.minimum.accumulate(losses).tolist()
        data.append(_markers("Trials", numbers, losses, [str(trial.functional) for trial in allowed], GREY))
        data.append(_line("Best so far", [*numbers, last], [*best, best[-1]], BLUE, shape="hv", width=3))
    every = [*losses, *baselines.values()]
    scale = {"type": "log", "dtick": "D2"} if max(every) > 8 * min(every) > 0 else {}
    layout = _axes("Sweep", label, xaxis={"dtick": 1} if last < 12 else {}, yaxis=scale)
    return Figure(id="convergence", title="Best error against sweeps", data=data, layout=layout)


def _pairs(landscape: Landscape, label: str) -> Figure:
    by_pair = {(each.exchange, each.correlation): each for each in landscape.pairs}
    cells = [[by_pair.get((exchange, correlation)) for correlation in CORRELATIONS] for exchange in EXCHANGES]
    heatmap = {
        "type": "heatmap",
        "x": [*CORRELATIONS],
        "y": [*EXCHANGES],
        "z": [[cell and cell.loss for cell in row] for row in cells],
        "text": [
            ["" if not c else f"<b>{c.loss:.2f}</b>" if c.confirmed else f"<i>≈{c.loss:.2f}</i>" for c in row]
            for row in cells
        ],
        "texttemplate": "%{text}",
        "textfont": {"color": "#10202c", "size": 12},
        "colorscale": [[0, "#5fb4e6"], [1, "#f1f6fa"]],
        "colorbar": {"title": {"text": label, "side": "right"}, "thickness": 10},
        "hovertemplate": "%{y}/%{x}: %{text}<extra></extra>",
        "hoverongaps": False,
        **dict.fromkeys(("xgap", "ygap"), 3),
    }
    confirmed = [each for each in landscape.pairs if each.confirmed]
    rings = [
        {
            "type": "rect",
            "x0": x - 0.47,
            "x1": x + 0.47,
            "y0": y - 0.46,
            "y1": y + 0.46,
            "line": {"color": ORANGE, "width": 3},
        }
        for x, y in (([*CORRELATIONS].index(each.correlation), [*EXCHANGES].index(each.exchange)) for each in confirmed)
    ]
    plain = {"showgrid": False, "fixedrange": True}
    return Figure(
        id="pairs",
        title="The best error of each pair",
        caption="Framed values are confirmed by a self-consistent sweep; those with ≈ are predicted.",
        data=[heatmap],
        layout=_axes("Correlation", "Exchange", xaxis=plain, yaxis=plain | {"autorange": "reversed"}, shapes=rings),
    )


def _contours(contours: Contours, trials: Sequence[TrialRecord], label: str) -> Iterator[Figure]:
    pair = contours.exchange, contours.correlation
    own = [trial for trial in trials if trial.functional.pair == pair and trial.allowed]
    x, y = ([getattr(trial, axis) for trial in own] for axis in contours.axes)
    dots = _markers(
        "Trials",
        x,
        y,
        [f"Sweep {trial.number}" for trial in own],
        "#fff",
        line={"color": "#111", "width": 1.5},
        opacity=1,
    )
    ranges = {"xaxis": {"range": [contours.x[0], contours.x[-1]]}, "yaxis": {"range": [contours.y[0], contours.y[-1]]}}
    layout = _axes(*(_SYMBOLS[axis] for axis in contours.axes), showlegend=False, **ranges)
    shared = {"type": "contour", "x": contours.x, "y": contours.y, "ncontours": 14, "line": {"width": 0.3}}
    shared["hovertemplate"] = "%{x:.2f}, %{y:.2f}: %{text:.3~f}<extra></extra>"
    logarithm = np.log10(np.maximum(contours.loss, 1e-3))
    ticks = [float(f"{tick:.2g}") for tick in np.logspace(logarithm.min(), logarithm.max(), 6)]
    bar = {"title": {"text": label, "side": "right"}, "thickness": 10}
    yield Figure(
        id="loss",
        title=f"The loss of {'/'.join(pair)}",
        caption="As the Gaussian process expects it, with any third weight at its best. Dots are trials.",
        data=[
            shared
            | {
                "z": logarithm.round(3).tolist(),
                "text": contours.loss,
                "colorscale": "Viridis",
                "colorbar": bar | {"tickvals": np.log10(ticks).tolist(), "ticktext": ticks},
            },
            dots,
        ],
        layout=layout,
    )
    bar = bar | {"title": {"text": f"Deviation of {label}", "side": "right"}}
    yield Figure(
        id="uncertainty",
        title="Its uncertainty",
        caption="The Gaussian process' standard deviation at the same points.",
        data=[
            shared | {"z": contours.deviation, "text": contours.deviation, "colorscale": "Cividis", "colorbar": bar},
            dots,
        ],
        layout=layout,
    )


def _parity(id: str, title: str, unit: str, series: dict[str, list[tuple[str, float, float]]]) -> Figure:
    """Each series lists (name, reference, computed)."""
    filled = {name: list(zip(*rows, strict=True)) for name, rows in series.items() if rows}
    ends = [extreme(value for _, references, _ in filled.values() for value in references) for extreme in (min, max)]
    data = [_line("", ends, ends, GREY, width=1) | {"showlegend": False, "hoverinfo": "skip"}]
    data += [
        _markers(name, x, y, names, c) for (name, (names, x, y)), c in zip(filled.items(), (BLUE, ORANGE), strict=False)
    ]
    return Figure(
        id=id,
        title=title,
        data=data,
        layout=_axes(f"Reference ({unit})", f"Computed ({unit})", showlegend=len(filled) > 1),
    )


def _parities(result: Breakdown) -> Iterator[Figure]:
    test = result.test if isinstance(result, Calibration) else None
    for kind, title, unit in (("reactions", "Reaction energies", "kcal/mol"), ("distances", "Bond lengths", "Å")):
        parts = {"Training": result, "Test": test} if test else {"All": result}
        series = {
            name: [(row.name, row.reference, row.computed) for row in getattr(part, kind)]
            for name, part in parts.items()
        }
        if any(series.values()):
            yield _parity(kind, f"{title}: computed against reference", unit, series)


def _weights(result: Calibration) -> Figure:
    assert result.trust
    names, values, ends = (
        [_SYMBOLS[n].split()[0] for n in result.trust.intervals],
        result.best.functional.weights,
        result.trust.intervals.values(),
    )
    spans = [
        _line("90% interval", span, [name] * 2, BLUE, width=5)
        | {"opacity": 0.4, "showlegend": name == names[0], "hoverinfo": "x"}
        for name, span in zip(names, ends, strict=True)
    ]
    points = [
        {"name": label, "mode": "markers", "x": list(weights), "y": names, "marker": marker, "hoverinfo": "name+x"}
        for label, weights, marker in (
            ("Calibrated", values, {"color": BLUE, "size": 13}),
            ("B3LYP", BASELINES["B3LYP"].weights, {"color": ORANGE, "size": 9, "symbol": "diamond"}),
        )
    ]
    layout = _axes("Weight (no unit)", "", yaxis={"range": [2.6, -0.6]})
    return Figure(id="weights", title="The weights and their intervals", data=[*spans, *points], layout=layout)


def _bond_parity(title: str, bonds: Sequence[Any]) -> Figure:
    series = {
        name: [(bond.name, bond.reference, value) for bond in bonds if (value := getattr(bond, field)) is not None]
        for name, field in (("Corrected", "corrected"), ("DFT", "dft"))
    }
    figure = _parity("bonds", title, "kcal/mol", series)
    figure.data[1:] = figure.data[:0:-1]  # the corrected values lie on top
    return figure


def _known_bonds(result: BdePrediction) -> Figure | None:
    bonds = [bond for bond in result.bonds if bond.reference is not None and bond.dft is not None]
    return _bond_parity("Bond energies against their references", bonds) if bonds else None


def _training(result: BdeTraining) -> Iterator[Figure]:
    def bars(name: str, values: Sequence[float], labels: Sequence[str], colour: str) -> dict[str, Any]:
        return {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": list(values),
            "y": [*map(_text, labels)],
            "marker": {"color": colour},
        }

    downwards, names = {"autorange": "reversed", "dtick": 1}, [each.method for each in result.methods]
    errors = [
        bars("Held out", [each.held_out.rmse for each in result.methods], names, BLUE),
        bars("Training", [each.training.rmse for each in result.methods], names, GREY),
    ]
    yield Figure(
        id="methods", title="The methods' errors", data=errors, layout=_axes("RMSE (kcal/mol)", "", yaxis=downwards)
    )
    yield _bond_parity(
        "Held-out bond energies against their references", [bond for bond in result.bonds if bond.corrected is not None]
    )
    if strongest := dict(list(result.ranking.items())[:14]):
        layout = _axes("Mean impact value (kcal/mol)", "", yaxis=downwards, showlegend=False)
        yield Figure(
            id="ranking",
            title="The strongest descriptors",
            data=[bars("", [*strongest.values()], [*strongest], GREEN)],
            layout=layout,
        )
