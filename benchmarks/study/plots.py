"""The plots of docs/results.md."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study import cells
from study.statistics import Grid, Metric, Runs, estimate
from study.tables import trade_offs

_COLOURS = ("#6a2c91", "#0072b2", "#009e73", "#e69f00", "#777777", "#d55e00", "#56b4e9", "#cc79a7")
_STYLE: dict[Any, Any] = {
    "svg.hashsalt": "grape",  # So that the same results give the same file.
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}


def _with_error(grid: Grid) -> tuple[float, float]:
    mean = estimate(grid)
    return mean.value or 0, (mean.high or 0) - (mean.value or 0)


def _curves(axes: Axes, title: str, every: Mapping[str, Runs]) -> None:
    for place, ((name, runs), colour) in enumerate(zip(every.items(), _COLOURS, strict=False)):
        if runs.results:
            spent, success = runs.curve()
            width, order = (2.5, 3) if place == 0 else (1.3, 2)
            axes.plot(spent, success, color=colour, label=name, linewidth=width, zorder=order)
            beside = spent[-1] * (1 + 0.015 * place)  # So that the bars don't hide each other.
            axes.errorbar(beside, success[-1], _with_error(runs.grid())[1], fmt="o", color=colour, ms=4)
    axes.set(title=title, xlabel="Rollouts spent", ylabel="Success in domain, %", ylim=(30, 100))
    if axes.lines:
        axes.legend(loc="lower center", ncols=3, fontsize="small")


def learning(figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    _curves(left, "Methods", {name: Runs.of(cells.whole(name)) for name in cells.METHODS})
    removed = (None, *cells.ABLATIONS)
    _curves(right, "Ablations", {name or "tpo": Runs.of(cells.ablation(name)) for name in removed})


def trade_off(figure: Figure) -> None:
    colours = dict(zip(("completion", *cells.OBJECTIVES), _COLOURS, strict=False))
    panels: dict[Metric, str] = {"steps": "Change in steps", "success": "Change in success, points"}
    for axes, (metric, label) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        axes.plot(0, 0, "k*", ms=11, label="base")
        for objective, name, runs in trade_offs():
            if runs.results:
                (x, wide), (y, tall) = (_with_error(runs.gains(each)) for each in ("collided", metric))
                marker, face = ("o", colours[objective]) if name == "tpo" else ("s", "white")
                style = {"color": colours[objective], "mfc": face, "elinewidth": 0.7, "ms": 7}
                axes.errorbar(x, y, tall, wide, fmt=marker, label=f"{objective}, {name}", **style)
        axes.set(xlabel="Change in collisions, points", ylabel=label)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", fontsize="small")


def draw_plots(folder: Path) -> list[Path]:
    folder.mkdir(exist_ok=True)
    plots = {folder / "learning.svg": learning, folder / "trade-off.svg": trade_off}
    with mpl.rc_context(_STYLE):
        for path, plot in plots.items():
            plot(figure := Figure((11, 4.2), layout="constrained"))
            figure.savefig(path, metadata={"Date": None})
    return list(plots)
