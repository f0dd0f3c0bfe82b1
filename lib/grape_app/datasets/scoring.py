"""Ranks a dataset's episodes under an objective."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass

from grape_app.datasets.arranging import groups_of
from grape_app.datasets.catalogue import episodes_query, layout_of
from grape_app.datasets.episodes import get_recorded, keypoints_of
from grape_app.progress import SILENT, Progress
from grape_app.ranking import listed_tracks
from grape_store.store import Store
from grape_store.tables import DatasetRow, Json, RecordingRow
from grape_vla.datasets.layout import Layout, plain
from grape_vla.errors import GrapeError
from grape_vla.objectives import DEFAULT, Objective, Plan, load_objective, make_plans
from grape_vla.objectives.recorded import BY_OUTCOME, BY_VIDEO, by_video
from grape_vla.reward import rewards
from grape_vla.score import Score
from grape_vla.scoring import score
from grape_vla.trajectory import RECORDED, Start, Trajectory

Groups = Sequence[Sequence[RecordingRow]]
Likelihood = Callable[[RecordingRow, Trajectory], Trajectory]
"""Fills in a policy's log-probabilities."""

_HINT = "Name recorded poses with `grape datasets set --keypoint`, or track pixels with `grape datasets see`."


@dataclass(frozen=True)
class Planned:
    objective: Objective
    keypoints: dict[str, list[str]]
    """For each task, those that all of its episodes have."""
    plans: dict[str, Plan]
    watched_only: bool = False
    """Whether it needs what was seen in the video, and so can't score an episode that wasn't followed."""

    def covers(self, row: RecordingRow) -> bool:
        return row.task in self.plans and bool(row.seen or not self.watched_only)


def needs_sight(objective: Objective) -> bool:
    return bool(re.search(r"\b(seen|image_\w+)\s*\(", objective.model_dump_json(exclude={"prompt", "name"})))


def _expressions(plan: Plan) -> Iterator[str]:
    yield from (limit.text for limit in plan.limits)
    for stage in plan.stages:
        yield from (each.text for each in (stage.until, *(cost.expression for cost in stage.costs)) if each)


def _check_recorded(layout: Layout, rows: Sequence[RecordingRow], plans: dict[str, Plan]) -> None:
    called = {task: set(re.findall(r"(\w+)\s*\(", " ".join(_expressions(p)))) for task, p in plans.items()}
    for row in (row for row in rows if row.task in plans):
        uses, which = called[row.task], f"episode {row.episode}"
        if "contact" in uses and not any(plain(column).startswith("contacts.") for column in row.columns):
            raise GrapeError(f"The objective uses contact(), and {which} has no contacts. Use a distance.")
        if "opening" in uses and not layout.opening:
            raise GrapeError("The objective uses opening(). Say which column that is, with --opening.")
        timed = uses & {"speed", "image_speed", "acceleration", "time", "duration", "integral"}
        if timed and not (layout.fps or row.recorded["rate"]):
            raise GrapeError(
                f"The objective uses {min(timed)}(), and the rate is unknown. Give it with --fps."
            )


def _planned(
    layout: Layout, rows: Sequence[RecordingRow], objective: Objective, tasks: Sequence[str] | None
) -> Planned:
    keypoints: dict[str, list[str]] = {}
    if (watched := needs_sight(objective)) and not (rows := [row for row in rows if row.seen]):
        raise GrapeError("The objective goes by the video, so run `grape datasets see` first.")
    for row in rows:
        own = keypoints_of(layout, row)
        keypoints[row.task] = [name for name in keypoints.get(row.task, own) if name in own]
    among = None if tasks is None else [task for task in tasks if task in keypoints]
    plans = make_plans(objective, keypoints, objective.covered(keypoints, among))
    _check_recorded(layout, rows, plans)
    return Planned(objective, keypoints, plans, watched)


def _by_video(rows: Sequence[RecordingRow]) -> Objective:
    """With the stages that were looked for."""
    return next((by_video(row.seen["stages"]) for row in rows if row.seen), BY_VIDEO)


def plan(
    dataset: DatasetRow,
    rows: Sequence[RecordingRow],
    objective: Objective,
    tasks: Sequence[str] | None = None,
) -> Planned:
    """Where `completion` can't be measured, it goes by outcomes and any stages seen, under another name."""
    objective = _by_video(rows) if objective == BY_VIDEO else objective
    try:
        return _planned(layout_of(dataset), rows, objective, tasks)
    except GrapeError as error:
        if objective != load_objective(DEFAULT):
            hint = f"\n{_HINT}" * ("keypoint" in str(error))
            raise GrapeError(f"{dataset.name} can't be scored so. {error}{hint}") from None
        stand_in = _by_video(rows) if all(row.seen for row in rows) else BY_OUTCOME
        return _planned(layout_of(dataset), rows, stand_in, tasks)


@dataclass(frozen=True)
class Scored:
    row: RecordingRow
    trajectory: Trajectory
    score: Score
    reward: float


def scored_groups(
    store: Store,
    dataset: DatasetRow,
    groups: Groups,
    planned: Planned,
    likelihood: Likelihood | None = None,
) -> Iterator[list[Scored]]:
    """Of the tasks that the objective is for. Without `likelihood`, R_self has no part in the rewards."""
    layout, weights = layout_of(dataset), planned.objective.weights
    weights = weights if likelihood else weights.model_copy(update={"r_self": 0})
    for group in filter(None, (list(filter(planned.covers, group)) for group in groups)):
        start = Start(group[0].task, group[0].episode, RECORDED)
        read = [get_recorded(store.blobs, layout, row, start, at) for at, row in enumerate(group)]
        read = list(map(likelihood, group, read)) if likelihood else read
        scores = [score(each, planned.plans[start.task]) for each in read]
        yield list(map(Scored, group, read, scores, rewards(scores, weights)))


def score_dataset(
    store: Store,
    dataset: DatasetRow,
    objective: Objective,
    *,
    tracks: bool = False,
    likelihood: Likelihood | None = None,
    progress: Progress = SILENT,
) -> list[Json]:
    """As `grape score` lists a run's attempts. Nothing is stored."""
    planned = plan(dataset, rows := store.all(episodes_query(dataset.id)), objective)
    if planned.objective.name != objective.name:
        progress.note(
            f"{dataset.name} lacks what {DEFAULT} measures. Using {planned.objective.name}. {_HINT}"
        )
    if planned.watched_only and (unseen := sum(not row.seen for row in rows)):
        progress.note(f"{unseen} episodes weren't followed in the video, and are left out.")
    return listed(store, dataset, groups_of(rows), planned, tracks, likelihood, progress)


def listed(
    store: Store,
    dataset: DatasetRow,
    groups: Groups,
    planned: Planned,
    tracks: bool,
    likelihood: Likelihood | None = None,
    progress: Progress = SILENT,
) -> list[Json]:
    listing = []
    with progress.bar("Scoring", len(groups)) as advance:
        for group in scored_groups(store, dataset, groups, planned, likelihood):
            for each in group:
                row, scored = each.row, each.score
                entry: Json = {
                    "id": row.episode,
                    "episode": row.episode,
                    **{
                        name: getattr(row, name)
                        for name in ("file", "task", "group", "instruction", "success")
                    },
                    "objective": planned.objective.name,
                    "start": each.trajectory.start.seed,
                    "collided": each.trajectory.collided,
                    "steps": row.steps,
                    "r_self": scored.r_self if likelihood else None,
                    "r_ext": scored.r_ext,
                    "reward": each.reward,
                    "breach": scored.breach,
                    "stages": [asdict(stage) for stage in scored.stages],
                }
                if tracks:
                    entry |= listed_tracks(each.trajectory)
                    entry["pixels"] = {k: v.tolist() for k, v in each.trajectory.tracks.pixels.items()}
                    entry["dt"] = entry["dt"] if dataset.layout["fps"] else None
                    entry["log_probs"] = entry["log_probs"] if likelihood else None
                listing.append(entry)
            advance()
    return listing
