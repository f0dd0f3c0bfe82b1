"""A run's attempts, or a dataset's episodes, scored and paired, as they are about to be exported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from sqlalchemy import select

from grape_app import ranking
from grape_app.datasets import scoring
from grape_app.datasets.arranging import groups_of
from grape_app.datasets.catalogue import episodes_query, layout_of
from grape_app.datasets.episodes import get_clip, get_recorded
from grape_app.scoring import LocalScorer
from grape_store.store import Store
from grape_store.tables import DatasetRow, Json, LabelRow, PolicyRow, RecordingRow, RunRow
from grape_store.trajectories import get_clips, get_trajectory
from grape_vla.config import Config
from grape_vla.datasets import layout as layouts
from grape_vla.datasets.clips import Clip
from grape_vla.datasets.layout import Layout
from grape_vla.errors import GrapeError
from grape_vla.objectives import Objective
from grape_vla.pairs import pairs
from grape_vla.score import Score, StageScore
from grape_vla.trajectory import ActionSpec, Start, Trajectory

Format = Literal["lerobot", "rlds", "csv", "parquet"]


@dataclass(frozen=True)
class Item:
    known_as: Json
    """What tells it from the others in a table. It holds no seed."""
    read: Callable[[], Trajectory]
    clips: Callable[[], dict[str, Clip]]
    steps: int
    score: Score | None = None
    """None where the objective isn't for it."""
    reward: float | None = None
    r_self: float | None = None
    group: str | None = None
    """Only where likeness wouldn't find it again."""
    chosen: bool | None = None

    @property
    def stages(self) -> tuple[StageScore, ...]:
        return self.score.stages if self.score else ()


@dataclass(frozen=True)
class Leaving:
    items: list[Item]
    pairs: list[tuple[int, int]]
    """Places in `items`."""
    fps: float | None
    action_spec: ActionSpec | None
    action_names: Sequence[str] | None
    notes: list[str] = field(default_factory=list)


def of_run(store: Store, run: RunRow, objective: Objective, iteration: int | None) -> Leaving:
    tasks = set(objective.covered(run.keypoints, run.config["tasks"]))
    # Every iteration on a dataset holds the same recordings.
    rows = ranking.sampled(store, run, 1 if iteration is None and run.dataset else iteration)
    if not (rows := [row for row in rows if row.task in tasks]):
        raise GrapeError(f"{run.id} has no sampled attempts yet.")
    labels, about = store.all(select(LabelRow).filter_by(run_id=run.id)), dict[int, list[LabelRow]]()
    for label in labels:
        about.setdefault(label.trajectory_id, []).append(label)
    config = Config.model_validate(run.config)
    items, paired = list[Item](), list[tuple[int, int]]()
    for number, group in enumerate(ranking.rank(LocalScorer(store.blobs), run, objective, rows, labels)):
        places = {row.id: place for place, row in enumerate(group.rows, len(items))}
        said = [each for row in group.rows for each in about.get(row.id, ())]
        made, _ = ranking.choose(group, config, said)
        paired += [(places[pair.chosen_id], places[pair.rejected_id]) for pair in made if not pair.discarded]
        for row, score, reward in zip(group.rows, group.scores, group.rewards, strict=True):
            known = {"id": row.id, "iteration": row.iteration, "task": row.task, "group": f"group-{number}"}
            known |= {"episode": row.episode} if run.dataset else {}
            known |= {"instruction": row.instruction, "success": score.success, "collided": row.collided}
            read = partial(get_trajectory, store.blobs, row.stored)
            clips = partial(get_clips, store.blobs, row.frames_key or "")
            items.append(Item(known, read, clips, row.steps, score, reward, score.r_self))
    stated = store.get(PolicyRow, run.base_id).action_spec
    spec = replace(ActionSpec(**stated), chunk=1) if stated else None
    rate = spec.rate if spec else round(1 / float(items[0].read().tracks.times[1]), 3)
    return Leaving(items, paired, rate, spec, spec.names if spec else None)


def _unscored(store: Store, layout: Layout, row: RecordingRow) -> Item:
    return Item(
        {name: getattr(row, name) for name in ("episode", "file", "task", "group", "instruction", "success")},
        partial(get_recorded, store.blobs, layout, row, Start(row.task, 0), 0),
        lambda: {layouts.short(camera): get_clip(store.blobs, row, camera) for camera in row.clips},
        row.steps,
        group=row.labels.get("group") or row.recorded["group"],
        chosen=row.chosen,
    )


def of_dataset(
    store: Store, dataset: DatasetRow, objective: Objective, likelihood: scoring.Likelihood | None
) -> Leaving:
    layout, rows = layout_of(dataset), store.all(episodes_query(dataset.id))
    planned, paired = scoring.plan(dataset, rows, objective), []
    items = {row.episode: _unscored(store, layout, row) for row in rows}
    for group in scoring.scored_groups(store, dataset, groups_of(rows), planned, likelihood):
        sides = {each.row.chosen: at for at, each in enumerate(group)}
        computed = pairs([each.reward for each in group], [each.row.success for each in group])
        made = [(sides[True], sides[False])] if {True, False} <= sides.keys() else computed
        paired += [(group[a].row.episode, group[b].row.episode) for a, b in made]
        for each in group:
            item, r_self = items[each.row.episode], each.score.r_self if likelihood else None
            known = item.known_as | {"collided": each.trajectory.collided}
            items[each.row.episode] = replace(
                item, known_as=known, score=each.score, reward=each.reward, r_self=r_self
            )
    places = {episode: place for place, episode in enumerate(sorted(items))}
    names = layouts.declared_names(layout, dataset.names, dataset.columns)
    notes = [f"Scored by {planned.objective.name}."] * (planned.objective.name != objective.name)
    if unscored := sum(item.score is None for item in items.values()):
        notes.append(f"{unscored} episodes have no scores, since {planned.objective.name} can't score them.")
    return Leaving(
        [items[episode] for episode in places],
        [(places[a], places[b]) for a, b in paired],
        layout.fps,
        layout.action_spec,
        layout.action_spec.names if layout.action_spec else names,
        notes,
    )
