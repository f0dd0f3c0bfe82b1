"""Imported recordings: what is in them, what is what, their labels and their scores."""

import asyncio
from typing import Annotated, Literal

from fastapi import Depends, Path, Request
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from grape_api.drafts import NameOrDraft, objective_in
from grape_api.parameters import BYTES, MAX_INTEGER, Page, Paging, Platform, given
from grape_app.datasets import catalogue, labelling, scoring, settling
from grape_app.datasets.arranging import groups_of
from grape_app.datasets.catalogue import Episode, Summary
from grape_app.policies import find_policy
from grape_app.web.policy import Reference
from grape_app.web.service import router
from grape_store.store import Store
from grape_store.tables import DatasetRow, Json, RecordingRow
from grape_vla.datasets.layout import Layout, Name, Selector
from grape_vla.documents import Document
from grape_vla.errors import GrapeError, unknown
from grape_vla.score import StageScore

routes = router(prefix="/api/datasets", tags=["datasets"])

SHEET = "/api/datasets/*/sheet"
_OUTCOMES = {"success": True, "failure": False, "unknown": None}

_Removable = Annotated[str, Field(max_length=300)] | None


def _dataset(platform: Platform, dataset: Annotated[str, Path(description="Its id or name.")]) -> DatasetRow:
    return catalogue.find_dataset(platform.store, dataset)


NamedDataset = Annotated[DatasetRow, Depends(_dataset)]


def _episode(
    platform: Platform, dataset: NamedDataset, episode: Annotated[int, Path(ge=0, le=MAX_INTEGER)]
) -> RecordingRow:
    return catalogue.find_episode(platform.store, dataset, episode)


NamedEpisode = Annotated[RecordingRow, Depends(_episode)]


class LayoutChange(Layout):
    """What is left out stays as it is."""

    keypoints: dict[Name, _Removable] = Field({}, max_length=100)  # type: ignore[assignment]
    cameras: dict[Selector, _Removable] = Field({}, max_length=100)  # type: ignore[assignment]
    """These two are added to those there are. Null or an empty value removes one."""
    action_spec_of: Reference | None = None
    """A policy whose actions mean the same."""

    def changes(self, store: Store) -> Json:
        changes = self.model_dump(mode="json", exclude_unset=True, exclude={"action_spec_of"})
        if self.action_spec_of is None:
            return changes
        if self.action_spec:
            raise GrapeError("Give `action_spec` or `action_spec_of`, and not both.")
        if not (spec := find_policy(store, self.action_spec_of).action_spec):
            raise GrapeError(f"{self.action_spec_of} doesn't state what its actions mean.")
        return changes | {"action_spec": spec}


class Freed(BaseModel):
    blobs: int
    bytes: int


class DatasetTask(BaseModel):
    task: str
    episodes: int
    groups: int


class EpisodeLabels(Document):
    labels: tuple[labelling.EpisodeLabel, ...]


class Changed(BaseModel, use_attribute_docstrings=True):
    changed: int
    """How many episodes."""


class DatasetScoring(Document):
    objective: NameOrDraft
    tracks: bool = False


class ScoredEpisode(BaseModel, use_attribute_docstrings=True):
    id: int
    episode: int
    file: str
    task: str
    group: str
    instruction: str | None
    success: bool | None
    objective: str
    """Not the one asked for, where the dataset lacks what `completion` measures."""
    start: int
    """The number of its group's first episode."""
    collided: bool | None
    steps: int
    r_self: float | None
    r_ext: float
    reward: float
    breach: int | None
    stages: list[StageScore]
    dt: float | None = None
    """It and the rest come only with `tracks`."""
    keypoints: dict[str, list[list[float | None]]] | None = None
    log_probs: list[float] | None = None
    pixels: dict[str, list[list[float | None]]] | None = None


@routes.get("")
def list_datasets(platform: Platform, window: Paging) -> Page[Summary]:
    """In the order of their latest imports."""
    rows, total = window.rows(platform.store, select(DatasetRow).order_by(DatasetRow.imported_at))
    return Page(items=[catalogue.summary(platform.store, row) for row in rows], total=total)


@routes.get("/{dataset}")
def get_dataset(platform: Platform, found: NamedDataset) -> Summary:
    return catalogue.summary(platform.store, found)


@routes.patch("/{dataset}")
def change_dataset(platform: Platform, found: NamedDataset, request: LayoutChange) -> Summary:
    """Says which columns and cameras are what, and what the actions mean."""
    store = platform.store
    return catalogue.summary(store, settling.set_layout(store, found.id, request.changes(store)))


@routes.delete("/{dataset}")
def delete_dataset(platform: Platform, found: NamedDataset) -> Freed:
    """With its labels. The runs that trained on it stay."""
    return Freed(**catalogue.delete_dataset(platform.store, found.id))


def _tasks(store: Store, dataset: DatasetRow) -> list[DatasetTask]:
    row = RecordingRow
    query = select(row.task, func.count(), func.count(row.group.distinct())).filter_by(dataset_id=dataset.id)
    with store.reading() as session:
        counts = session.execute(query.group_by(row.task).order_by(func.min(row.episode)))
        return [DatasetTask(task=task, episodes=episodes, groups=groups) for task, episodes, groups in counts]


@routes.get("/{dataset}/tasks")
def list_dataset_tasks(platform: Platform, found: NamedDataset, window: Paging) -> Page[DatasetTask]:
    return window.of(_tasks(platform.store, found))


@routes.get("/{dataset}/episodes")
def list_dataset_episodes(
    platform: Platform,
    found: NamedDataset,
    window: Paging,
    task: str | None = None,
    group: str | None = None,
    outcome: Literal["success", "failure", "unknown"] | None = None,
    sort: Literal["episode", "group"] = "episode",
) -> Page[Episode]:
    """Groups are in the order of their first episodes."""
    store, row = platform.store, RecordingRow
    if task is not None and task not in (tasks := [each.task for each in _tasks(store, found)]):
        raise GrapeError(unknown("task", task, tasks[:50]))
    query = catalogue.episodes_query(found.id).filter_by(**given(task=task, group=group))
    if outcome:
        query = query.filter_by(success=_OUTCOMES[outcome])
    if sort == "group":
        first = func.min(row.episode).over(partition_by=(row.task, row.group))
        query = query.order_by(None).order_by(first, row.episode)
    (rows, total), layout = window.rows(store, query), catalogue.layout_of(found)
    return Page(items=[catalogue.describe_episode(store, layout, each) for each in rows], total=total)


@routes.post("/{dataset}/labels")
def label_episodes(platform: Platform, found: NamedDataset, request: EpisodeLabels) -> Changed:
    """All of them or, if one is wrong, none."""
    return Changed(changed=labelling.label(platform.store, found.id, request.labels))


@routes.post("/{dataset}/sheet", openapi_extra=BYTES)
async def label_from_sheet(platform: Platform, found: NamedDataset, request: Request) -> Changed:
    """The body is a CSV file, as a spreadsheet saves it."""
    data = await request.body()
    changed = await asyncio.to_thread(labelling.label_from_sheet, platform.store, found.id, data, "The sheet")
    return Changed(changed=changed)


@routes.post("/{dataset}/scores", response_model_exclude_unset=True)
def score_dataset(
    platform: Platform, found: NamedDataset, request: DatasetScoring, window: Paging
) -> Page[ScoredEpisode]:
    """Ranks its episodes under an objective, storing nothing. The window and total count groups."""
    store = platform.store
    rows = store.all(catalogue.episodes_query(found.id))
    planned = scoring.plan(found, rows, objective_in(store, request.objective))
    groups = [group for group in groups_of(rows) if any(map(planned.covers, group))]
    entries = scoring.listed(store, found, groups[window.offset :][: window.limit], planned, request.tracks)
    return Page(items=[ScoredEpisode.model_validate(entry) for entry in entries], total=len(groups))
