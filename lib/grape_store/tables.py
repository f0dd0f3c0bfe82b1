"""The tables. A change here needs a migration in `migrations/versions`."""

import secrets
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, DateTime, ForeignKey, Index, MetaData, UniqueConstraint, false, true
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from grape_store.trajectories import StoredTrajectory
from grape_vla.trajectory import IN_DOMAIN, Start

Json = dict[str, Any]


def new_id(prefix: str, size: int = 4) -> str:
    return f"{prefix}-{secrets.token_hex(size)}"


def in_utc(moment: datetime) -> datetime:
    """SQLite keeps no time zone, and PostgreSQL answers in its own."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def timestamp(moment: datetime) -> str:
    return in_utc(moment).isoformat(timespec="seconds")


def now() -> datetime:
    return datetime.now(UTC)


class Row(DeclarativeBase):
    type_annotation_map = {Json: JSON(none_as_null=True), datetime: DateTime(timezone=True)}  # noqa: RUF012
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    """For a review, before training."""
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNDER_WAY = (Status.QUEUED, Status.RUNNING)


class Use(StrEnum):
    TRAINING = "training"
    PROMOTION = "promotion"
    EVALUATION = "evaluation"


class ObjectiveRow(Row):
    __tablename__ = "objective_versions"

    version: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    content: Mapped[Json]
    saved_at: Mapped[datetime | None]
    """When it became what its name means. Null if it only came with a run."""
    accounts: Mapped[Json | None]
    """If a model wrote it: for each task, what became of each clause, and the prompts and answers."""


class PolicyRow(Row):
    __tablename__ = "policy_versions"

    id: Mapped[str] = mapped_column(primary_key=True)
    origin: Mapped[str]
    """`base`, `folder`, `upload`, `hub`, `python`, `pretraining`, `sft` or `align`."""
    files: Mapped[Json]
    parent_id: Mapped[str | None] = mapped_column(ForeignKey("policy_versions.id"))
    objective_version: Mapped[str | None] = mapped_column(ForeignKey("objective_versions.version"))
    run_id: Mapped[str | None]
    """Not a foreign key: a version may outlive its run."""
    iteration: Mapped[int | None]
    evaluation: Mapped[Json | None]
    """Its latest metrics."""
    action_spec: Mapped[Json | None]
    offline: Mapped[Json | None]
    """If it learned from recordings: their dataset, and what was measured on its held-out groups."""
    created_at: Mapped[datetime] = mapped_column(default=now)


class SuiteRow(Row):
    """A suite that clients have joined. It stays when they leave."""

    __tablename__ = "suites"

    name: Mapped[str] = mapped_column(primary_key=True)
    declaration: Mapped[Json]


class RunRow(Row):
    """An evaluation is a run with no iterations, whose head is measured against its base."""

    __tablename__ = "runs"

    id: Mapped[str] = mapped_column(primary_key=True)
    status: Mapped[str]
    error: Mapped[str | None]
    config: Mapped[Json]
    keypoints: Mapped[Json]
    """Of each task in the suite, so that the run can be scored again without the suite."""
    objective_version: Mapped[str] = mapped_column(ForeignKey("objective_versions.version"))
    base_id: Mapped[str] = mapped_column(ForeignKey("policy_versions.id"))
    head_id: Mapped[str] = mapped_column(ForeignKey("policy_versions.id"))
    evaluation_only: Mapped[bool] = mapped_column(server_default=false(), default=False)
    paired: Mapped[bool] = mapped_column(server_default=true(), default=True)
    """False if only the head is to be measured."""
    split: Mapped[str] = mapped_column(server_default=IN_DOMAIN, default=IN_DOMAIN)
    """Of the final evaluation."""
    as_jobs: Mapped[bool] = mapped_column(server_default=false(), default=False)
    """Whether workers advance it, or the one process that has claimed it."""
    reviewed: Mapped[int | None]
    """The last iteration that may train. Null if none waits for a review."""
    idempotency_key: Mapped[str | None] = mapped_column(index=True, unique=True)
    request_hash: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def iterations(self) -> int:
        return 0 if self.evaluation_only else int(self.config["iterations"])

    @property
    def dataset(self) -> str | None:
        """What it trains on, if it has no suite."""
        return self.config.get("dataset")


class StepRow(Row):
    """A finished step. It commits together with the rows that the step made."""

    __tablename__ = "steps"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"), primary_key=True)
    iteration: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    task: Mapped[str] = mapped_column(primary_key=True)
    result: Mapped[Json]
    seconds: Mapped[float]


def _sorted_by(*columns: str) -> Index:
    # SQLite takes null for the least value, and PostgreSQL has to be told to.
    nulls = {name: "NULLS FIRST" for name in columns if name in ("reward", "steps", "cost")}
    return Index(f"ix_trajectories_by_{columns[0]}", "run_id", "use", *columns, postgresql_ops=nulls)


class TrajectoryRow(Row):
    __tablename__ = "trajectories"
    __table_args__ = (
        UniqueConstraint("run_id", "use", "iteration", "policy_id", "task", "seed", "sample"),
        _sorted_by("id"),
        _sorted_by("reward", "id"),
        _sorted_by("steps", "id"),
        _sorted_by("cost", "id", "reward"),  # A range of costs is ranked without reading its rows.
        _sorted_by("iteration", "reward", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"))
    use: Mapped[str]
    iteration: Mapped[int]
    policy_id: Mapped[str] = mapped_column(ForeignKey("policy_versions.id"))
    task: Mapped[str]
    split: Mapped[str]
    seed: Mapped[int] = mapped_column(BigInteger)
    sample: Mapped[int]
    episode: Mapped[int | None]
    """For a recording, its number in its dataset. Its `seed` is the number of its group's first."""
    instruction: Mapped[str]
    success: Mapped[bool | None]
    collided: Mapped[bool | None]
    steps: Mapped[int]
    arrays_key: Mapped[str]
    frames_key: Mapped[str | None]
    sheet_key: Mapped[str | None]
    outcome: Mapped[bool | None]
    """A user's label, which outranks `success`. It and what follows are derived, and here to be searched."""
    reward: Mapped[float | None]
    cost: Mapped[float | None]
    """Under its run's objective, once its iteration is ranked."""

    @classmethod
    def of(
        cls, stored: StoredTrajectory, run_id: str, use: Use, iteration: int, policy_id: str
    ) -> "TrajectoryRow":
        fields = vars(stored) | vars(stored.start)
        del fields["start"]
        return cls(run_id=run_id, use=use, iteration=iteration, policy_id=policy_id, **fields)

    @property
    def start(self) -> Start:
        return Start(self.task, self.seed, self.split)

    @property
    def stored(self) -> StoredTrajectory:
        """With its outcome as labelled."""
        fields = {name: getattr(self, name) for name in StoredTrajectory.__dataclass_fields__}
        if self.outcome is not None:
            fields["success"] = self.outcome
        return StoredTrajectory(**fields)


class TallyRow(Row):
    """How many trajectories are alike in all that lists filter by, so that a page's total needs no scan."""

    __tablename__ = "tallies"

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"), index=True)
    use: Mapped[str]
    iteration: Mapped[int]
    policy_id: Mapped[str]
    task: Mapped[str]
    success: Mapped[bool | None]
    collided: Mapped[bool | None]
    count: Mapped[int]


class ScoreRow(Row):
    """Raw terms. The reward depends on the rest of the group, and is derived from them."""

    __tablename__ = "scores"

    trajectory_id: Mapped[int] = mapped_column(ForeignKey("trajectories.id"), primary_key=True)
    objective_version: Mapped[str] = mapped_column(ForeignKey("objective_versions.version"), primary_key=True)
    r_self: Mapped[float]
    r_ext: Mapped[float]
    gap: Mapped[float]
    breach: Mapped[int | None]
    stages: Mapped[list[Json]] = mapped_column(JSON)


class PairRow(Row):
    __tablename__ = "pairs"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"), primary_key=True)
    iteration: Mapped[int] = mapped_column(primary_key=True)
    chosen_id: Mapped[int] = mapped_column(ForeignKey("trajectories.id"), primary_key=True, index=True)
    rejected_id: Mapped[int] = mapped_column(ForeignKey("trajectories.id"), primary_key=True, index=True)
    margin: Mapped[float]
    """Below zero where a label overrules the rewards."""
    labelled: Mapped[bool] = mapped_column(server_default=false(), default=False)
    discarded: Mapped[bool] = mapped_column(server_default=false(), default=False)


class LabelRow(Row):
    __tablename__ = "labels"
    __table_args__ = (UniqueConstraint("trajectory_id", "subject"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"), index=True)
    trajectory_id: Mapped[int] = mapped_column(ForeignKey("trajectories.id"))
    subject: Mapped[str]
    """What about the trajectory it corrects. A later label of the same subject replaces it."""
    content: Mapped[Json]
    created_at: Mapped[datetime] = mapped_column(default=now)


class JobRow(Row):
    """A shard of a step's episodes or, after the last of them, the step's conclusion."""

    __tablename__ = "jobs"
    __table_args__ = (
        UniqueConstraint("run_id", "iteration", "kind", "task", "shard"),
        Index("ix_jobs_waiting", "status", "queue", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"))
    iteration: Mapped[int]
    kind: Mapped[str]
    task: Mapped[str]
    shard: Mapped[int]
    """Counted from 1. The conclusion has 0."""
    queue: Mapped[str]
    status: Mapped[str] = mapped_column(default=Status.QUEUED)
    batch: Mapped[Json | None] = mapped_column(deferred=True)
    result: Mapped[Json | None] = mapped_column(deferred=True)
    """A shard's episodes, to do and done. Both are dropped when the step commits."""
    attempts: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    worker: Mapped[str | None]
    lease: Mapped[str | None]
    """A secret of the one attempt that may commit."""
    due_at: Mapped[float] = mapped_column(default=0.0)
    """When it may start or, while it runs, when its lease ends. Times are seconds on the database's clock."""
    sent_at: Mapped[float | None]
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None]


class DeploymentRow(Row):
    """An alias means its latest deployment that wasn't rolled back."""

    __tablename__ = "deployments"

    id: Mapped[int] = mapped_column(primary_key=True)
    alias: Mapped[str]
    policy_id: Mapped[str] = mapped_column(ForeignKey("policy_versions.id"))
    created_at: Mapped[datetime] = mapped_column(default=now)
    rolled_back_at: Mapped[datetime | None]


class EpisodeRow(Row):
    """A robot's episode: the version that it keeps and, once reported, how it ended."""

    __tablename__ = "episodes"

    id: Mapped[str] = mapped_column(primary_key=True)
    policy_id: Mapped[str] = mapped_column(ForeignKey("policy_versions.id"), index=True)
    success: Mapped[bool | None]
    collided: Mapped[bool | None]
    steps: Mapped[int | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class DatasetRow(Row):
    __tablename__ = "datasets"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    format: Mapped[str]
    columns: Mapped[Json]
    """The width of each."""
    names: Mapped[Json]
    """Of a column's numbers, where the files have them."""
    cameras: Mapped[Json]
    """The height and width of each."""
    layout: Mapped[Json]
    warnings: Mapped[list[str]] = mapped_column(JSON)
    """Of its latest import."""
    imported_at: Mapped[datetime] = mapped_column(default=now)


class RecordingRow(Row):
    """An episode of a dataset."""

    __tablename__ = "recordings"

    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id"), primary_key=True)
    episode: Mapped[int] = mapped_column(primary_key=True)
    file: Mapped[str]
    fingerprint: Mapped[str] = mapped_column(index=True)
    steps: Mapped[int]
    columns: Mapped[Json]
    """The width of each that it has."""
    gaps: Mapped[Json]
    """For each column with NaN or infinity in it, which of its numbers."""
    arrays_key: Mapped[str]
    clips: Mapped[Json]
    """Each camera's blob."""
    chosen: Mapped[bool | None]
    """Its side of an imported pair."""
    seen: Mapped[Json | None]
    """What was found in its video: `stages`, and the `keypoints` whose tracks are in the blob `key`."""
    recorded: Mapped[Json]
    labels: Mapped[Json]
    """Its `instruction`, `success`, `task` and `group`, in the files (with its `rate`) and as a user says."""
    alike: Mapped[str]
    """Its group by likeness."""
    instruction: Mapped[str | None]
    success: Mapped[bool | None]
    task: Mapped[str]
    group: Mapped[str]
    """These four are derived from the three above."""

    @property
    def blob_keys(self) -> set[str]:
        return {self.arrays_key, *self.clips.values(), *([self.seen["key"]] if self.seen else [])}


class ImportRow(Row):
    """An import that the API was asked for. Whoever does it holds the lock of its id."""

    __tablename__ = "imports"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    status: Mapped[str]
    error: Mapped[str | None]
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    result: Mapped[Json | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
