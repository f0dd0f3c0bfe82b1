"""The tables of docs/results.md. Each function gives one, by its name."""

from collections.abc import Callable, Iterator

import numpy as np
from tabulating import table

from grape_vla.config import Config
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import IN_DOMAIN
from study import cells
from study.statistics import Grid, Metric, Runs, estimate

NOT_RUN = "not run"
_SPLITS = [f"`{split}`" for split in TABLETOP.splits]
_CHANGES = ("Success, points", "Collisions, points", "Steps")
_FROM_BASE = ("Change from the base", *_CHANGES, "Success by seed, %")
_METRICS: tuple[Metric, ...] = ("success", "collided", "steps")


def _figure(grid: Grid, form: str, least: float = -np.inf, most: float = np.inf) -> str:
    if (mean := estimate(grid)).value is None or mean.low is None or mean.high is None:
        return NOT_RUN if not grid.size else "none"
    return f"{mean.value:{form}} ({max(mean.low, least):{form}}, {min(mean.high, most):{form}})"


def _level(grid: Grid) -> str:
    return _figure(grid, ".1f", 0, 100)


def _change(grid: Grid) -> str:
    """Bold if the interval leaves zero out."""
    mean, text = estimate(grid), _figure(grid, "+.1f")
    return f"**{text}**" if (mean.low or 0) * (mean.high or 0) > 0 else text


def _by_seed(runs: Runs) -> str:
    return ", ".join(f"{row.mean():.1f}" for row in runs.grid()) if runs.results else NOT_RUN


def _budget(runs: Runs) -> str:
    return f"{runs.curve()[0][-1]:,}" if runs.results else NOT_RUN


def _promoted(runs: Runs) -> str:
    flags = [entry["promoted"] for each in runs.results.values() for entry in each["iterations"]]
    return f"{sum(flags)} of {len(flags)}" if flags else NOT_RUN


def _target(name: str, runs: Runs, least: float, measure: Callable[[Runs], float]) -> list[str]:
    if not runs.results:
        return [name, f"{least:g}", NOT_RUN, ""]
    verdict = "met" if measure(runs) >= least else "**missed**"
    return [name, f"{least:g}", f"{measure(runs):.1f}", verdict]


def _targets() -> Iterator[list[str]]:
    tpo = Runs.of(cells.default("completion"))
    for split in TABLETOP.splits:
        name, least = f"Points of success added, `{split}`", 35 if split == IN_DOMAIN else 15
        yield _target(name, tpo, least, lambda runs: runs.gains(split=split).mean())  # noqa: B023
    yield _target(
        "The same, for the worst seed on its worst split",
        tpo,
        0,
        lambda runs: min(runs.gains(split=split).mean(1).min() for split in TABLETOP.splits),
    )
    safety, efficiency = (Runs.of(cells.default(name)) for name in ("safety", "efficiency"))
    yield _target("`safety`: collisions cut, %", safety, 75, lambda runs: runs.cut("collided"))
    yield _target("`safety`: points of success added", safety, -3, lambda runs: runs.gains().mean())
    yield _target("`efficiency`: steps cut, %", efficiency, 30, lambda runs: runs.cut("steps"))
    yield _target("`efficiency`: points of success added", efficiency, -3, lambda runs: runs.gains().mean())


def targets() -> str:
    published = ("15.0", "8.0", "12.3", "19.0", "", "37.4", "", "11.2", "")
    rows = [[*row, paper] for row, paper in zip(_targets(), published, strict=True)]
    return table(
        ["The default, `tpo`", "Our target, at least", "Measured", "Verdict", "The paper's 7B model"], rows
    )


def _changes(runs: Runs) -> list[str]:
    """In success, collisions and steps."""
    success, collisions, steps = (_change(runs.gains(metric)) for metric in _METRICS)
    if not runs.results:
        return [success, collisions, steps]
    return [
        success,
        f"{collisions}, or {-runs.cut('collided'):+.0f}%",
        f"{steps}, or {-runs.cut('steps'):+.0f}%",
    ]


def defaults() -> str:
    every = {name: Runs.of(cells.default(name)) for name in cells.BUILT_IN}
    rows = [[f"`{name}`", *_changes(runs), _by_seed(runs)] for name, runs in every.items()]
    return table(_FROM_BASE, rows)


def methods() -> str:
    every = {name: Runs.of(cells.whole(name)) for name in cells.METHODS}
    base = (_level(every["tpo"].grid(split=split, side="before")[:1]) for split in TABLETOP.splits)
    rows = [["`base`", "0", *base, "", ""]]
    for name, runs in every.items():
        levels = (_level(runs.grid(split=split)) for split in TABLETOP.splits)
        rows.append([f"`{name}`", _budget(runs), *levels, _by_seed(runs), _promoted(runs)])
    return table(["Success, %", "Rollouts", *_SPLITS, "In domain, by seed", "Promoted"], rows)


def _leads(cells_of: Callable[[str], list[cells.Cell]]) -> str:
    tpo = Runs.of(cells_of("tpo"))
    rows = [["`base`", *(_change(tpo.gains(split=split)) for split in TABLETOP.splits)]]
    for name in cells.METHODS[1:]:
        other = Runs.of(cells_of(name))
        rows.append([f"`{name}`", *(_change(tpo.lead(other, split=split)) for split in TABLETOP.splits)])
    return table([f"At {_budget(tpo)} rollouts, `tpo`'s lead over", *_SPLITS], rows)


def leads() -> str:
    return _leads(cells.whole)


def early_leads() -> str:
    return _leads(cells.method)


def rates() -> str:
    rows = []
    for name in cells.METHODS:
        default = Config.model_validate({"method": name}).for_method({}).training.learning_rate
        tried = (
            f"{_level(Runs.of([cell]).grid())} at {rate:g}" + ", the default" * (rate == default)
            for rate, cell in zip(cells.RATES[name], cells.rates(name), strict=True)
        )
        rows.append([f"`{name}`", *tried])
    return table(["Success, %", "Low rate", "Middle rate", "High rate"], rows)


def ablations() -> str:
    tpo, rows = Runs.of(cells.ablation(None)), []
    for name in (None, *cells.ABLATIONS):
        runs = Runs.of(cells.ablation(name))
        change = _change(runs.lead(tpo)) if name else ""
        divergences = [entry["kl"] or 0 for each in runs.results.values() for entry in each["iterations"]]
        greatest = f"{max(divergences):.2f}" if divergences else NOT_RUN
        label = f"`{name}`" if name else "The default"
        rows.append([label, _level(runs.grid()), change, _by_seed(runs), _promoted(runs), greatest])
    return table(
        ["", "Success, %", "Change from the default", "By seed", "Promoted", "Greatest KL, nats"], rows
    )


def trade_offs() -> Iterator[tuple[str, str, Runs]]:
    """Each objective and method."""
    for name in ("tpo", "bc"):
        yield "completion", name, Runs.of(cells.method(name))
    for objective in cells.OBJECTIVES:
        for name in ("tpo", "bc"):
            yield objective, name, Runs.of(cells.objective(objective, filtered_bc=name == "bc"))


def objectives() -> str:
    rows = [
        [f"`{objective}`, `{name}`", *_changes(runs), _by_seed(runs)]
        for objective, name, runs in trade_offs()
    ]
    return table(_FROM_BASE, rows)


def objective_leads() -> str:
    rows = []
    for name in cells.OBJECTIVES:
        tpo, bc = (Runs.of(cells.objective(name, filtered)) for filtered in (False, True))
        rows.append([f"`{name}`", *(_change(tpo.lead(bc, metric)) for metric in _METRICS)])
    return table(["`tpo` minus `bc`", *_CHANGES], rows)


def tasks() -> str:
    def row(name: str, grid: Grid) -> list[str]:
        parts = np.split(grid, len(TABLETOP.tasks), axis=1)
        return [name, *(f"{part.mean():.0f}" if part.size else NOT_RUN for part in parts)]

    rows = [row("`base`", Runs.of(cells.default("completion")).grid(side="before"))]
    rows += [row(f"`{name}`", Runs.of(cells.default(name)).grid()) for name in cells.BUILT_IN]
    return table(["Success, %", *(f"`{task.name}`" for task in TABLETOP.tasks)], rows)


def hard() -> str:
    rows = []
    for cell in cells.HARD:
        runs = Runs.of([cell])
        before, steps = _level(runs.grid(side="before")), runs.grid("steps", side="before")
        length = f"{np.nanmean(steps):.0f}" if steps.size else NOT_RUN
        rows.append(
            [
                f"`{cell.name.removeprefix('hard-')}`",
                length,
                _budget(runs),
                before,
                _level(runs.grid()),
                _change(runs.gains()),
            ]
        )
    return table(["", "Steps of the base's successes", "Rollouts", "Before, %", "After, %", "Change"], rows)


def hardware() -> str:
    results = [cell.result() for cell in cells.every_cell()]
    machines = [each["machine"] for each in results if each]
    form = "{cores} cores ({processor}), {used}, {system}, Python {python}, PyTorch {torch}, MuJoCo {mujoco}"
    described = [form.format(used=each["gpu"] or "no GPU", **each) for each in machines]
    rows = [[each, f"{described.count(each)} of {len(results)}"] for each in dict.fromkeys(described)]
    return table(["Hardware", "Cells"], rows)


TABLES = {
    each.__name__: each
    for each in (
        targets,
        defaults,
        methods,
        leads,
        early_leads,
        rates,
        ablations,
        objectives,
        objective_leads,
        tasks,
        hard,
        hardware,
    )
}
