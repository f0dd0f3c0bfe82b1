"""Finds, describes and deletes datasets."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel
from sqlalchemy import Select, delete, func, or_, select

from grape_store.databases import explained
from grape_store.store import Store, named_blobs
from grape_store.tables import UNDER_WAY, DatasetRow, Json, RecordingRow, RunRow, timestamp
from grape_store.trajectories import unpack
from grape_vla.datasets import layout as layouts
from grape_vla.datasets.layout import Layout
from grape_vla.errors import Busy, Conflict, NotFound, unknown


class Summary(BaseModel, use_attribute_docstrings=True):
    dataset: str
    """Its id."""
    name: str
    format: str
    imported_at: str
    total_episodes: int
    total_frames: int
    successes: int
    failures: int
    unknown: int
    tasks: int
    groups: int
    columns: dict[str, int]
    """The width of each."""
    cameras: dict[str, tuple[int, int]]
    """The height and width of each."""
    action_columns: list[str]
    """All that could be the action, or a part of it."""
    layout: Layout
    warnings: list[str]


class Episode(BaseModel, use_attribute_docstrings=True):
    episode_index: int
    file: str
    frames: int
    instruction: str | None
    action_dim: int | None
    first_action: list[float | None] | None
    cameras: list[str]
    success: bool | None
    task: str
    group: str
    chosen: bool | None
    """Its side of an imported pair."""
    labelled: list[str]
    """Which of `instruction`, `success`, `task` and `group` a user has set."""


def named(store: Store, reference: str) -> list[DatasetRow]:
    """The one with that id or name, or none."""
    wanted = reference.strip().lower()
    query = select(DatasetRow).where(or_(DatasetRow.id == wanted, DatasetRow.name == wanted))
    return store.all(query.order_by(DatasetRow.id != wanted)) if wanted.isprintable() else []


def find_dataset(store: Store, reference: str) -> DatasetRow:
    for row in named(store, reference):
        return row
    names = store.all(select(DatasetRow).order_by(DatasetRow.imported_at.desc()).limit(20))
    raise NotFound(
        f"{unknown('dataset', reference, [row.name for row in names])} Add one with `grape import`."
    )


def layout_of(dataset: DatasetRow) -> Layout:
    return Layout.model_validate(dataset.layout)


def episodes_query(dataset_id: str) -> Select[RecordingRow]:
    return select(RecordingRow).filter_by(dataset_id=dataset_id).order_by(RecordingRow.episode)


def find_episode(store: Store, dataset: DatasetRow, episode: int) -> RecordingRow:
    for row in store.all(episodes_query(dataset.id).filter_by(episode=episode)):
        return row
    raise NotFound(f"{dataset.name} has no episode {episode}.")


@contextmanager
def changing(store: Store) -> Iterator[None]:
    """Datasets change one at a time, since grouping reads blobs for longer than a transaction may last."""
    with explained(store.database), store.database.lock("datasets", wait=300) as held:
        if not held:
            raise Busy("Another change to the datasets is still being made. Try again in a moment.")
        yield


def summary(store: Store, dataset: DatasetRow) -> Summary:
    row = RecordingRow
    counts = select(row.task, row.group, row.success, func.count(), func.sum(row.steps))
    with store.reading() as session:
        query = counts.filter_by(dataset_id=dataset.id).group_by(row.task, row.group, row.success)
        alike = session.execute(query).all()
    ended = {want: sum(n for _, _, got, n, _ in alike if got is want) for want in (True, False, None)}
    return Summary(
        **{name: getattr(dataset, name) for name in ("name", "format", "columns", "cameras", "warnings")},
        dataset=dataset.id,
        imported_at=timestamp(dataset.imported_at),
        total_episodes=sum(ended.values()),
        total_frames=sum(frames for *_, frames in alike),
        successes=ended[True],
        failures=ended[False],
        unknown=ended[None],
        tasks=len({task for task, *_ in alike}),
        groups=len({(task, group) for task, group, *_ in alike}),
        action_columns=layouts.action_columns(dataset.columns),
        layout=layout_of(dataset),
    )


def describe_episode(store: Store, layout: Layout, row: RecordingRow) -> Episode:
    first = None
    if width := layouts.width(layout.action, row.columns):
        values = layouts.select(layout.action, unpack(store.blobs.get(row.arrays_key)))[0].tolist()
        first = [value if abs(value) < float("inf") else None for value in values]
    return Episode(
        **{
            name: getattr(row, name) for name in ("file", "instruction", "success", "task", "group", "chosen")
        },
        episode_index=row.episode,
        frames=row.steps,
        action_dim=width,
        first_action=first,
        cameras=list(row.clips),
        labelled=sorted(row.labels),
    )


def describe(store: Store, reference: str) -> Json:
    """With all of its episodes."""
    layout = layout_of(dataset := find_dataset(store, reference))
    episodes = (describe_episode(store, layout, row) for row in store.all(episodes_query(dataset.id)))
    return summary(store, dataset).model_dump(mode="json") | {"episodes": [e.model_dump() for e in episodes]}


def list_datasets(store: Store) -> list[Summary]:
    return [summary(store, row) for row in store.all(select(DatasetRow).order_by(DatasetRow.imported_at))]


def delete_dataset(store: Store, reference: str) -> Json:
    """Runs keep their own copies of what they trained on."""
    with changing(store):
        dataset = find_dataset(store, reference)
        using = select(RunRow).where(RunRow.config["dataset"].as_string() == dataset.id)
        for run in store.all(using.where(RunRow.status.in_(UNDER_WAY))):
            if run.as_jobs or store.is_claimed(run.id):
                raise Conflict(f"{run.id} is using {dataset.name}. Cancel it first.")
        keys = {key for row in store.all(episodes_query(dataset.id)) for key in row.blob_keys}
        with store.transaction() as session:
            session.execute(delete(RecordingRow).filter_by(dataset_id=dataset.id))
            session.execute(delete(DatasetRow).filter_by(id=dataset.id))
        with store.reading() as session:
            keys -= named_blobs(session)
        doomed = [blob for blob in store.blobs.list() if blob.key in keys]
        store.blobs.delete(blob.key for blob in doomed)
    for video in (store.home / "cache" / "videos").glob(f"{dataset.id}.*"):
        video.unlink(missing_ok=True)
    return {"blobs": len(doomed), "bytes": sum(blob.size for blob in doomed)}
