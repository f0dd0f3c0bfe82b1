"""The tables. A change here needs a migration in `migrations/versions`."""

import secrets
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, DateTime, ForeignKey, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from grape_store.trajectories import StoredTrajectory
from grape_vla.trajectory import Start

Json = dict[str, Any]


def new_id(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(4)}"


def _now() -> datetime:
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
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Use(StrEnum):
    TRAINING = "training"
    EVALUATION = "evaluation"


class ObjectiveRow(Row):
    __tablename__ = "objective_versions"

    version: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    content: Mapped[Json]


class PolicyRow(Row):
    __tablename__ = "policy_versions"

    id: Mapped[str] = mapped_column(primary_key=True)
    origin: Mapped[str]
    """`base`, `folder`, `python`, `pretraining`, `sft` or `align`."""
    files: Mapped[Json]
    parent_id: Mapped[str | None] = mapped_column(ForeignKey("policy_versions.id"))
    objective_version: Mapped[str | None] = mapped_column(ForeignKey("objective_versions.version"))
    run_id: Mapped[str | None]
    """Not a foreign key: a version may outlive its run."""
    iteration: Mapped[int | None]
    evaluation: Mapped[Json | None]
    """Its latest metrics."""
    created_at: Mapped[datetime] = mapped_column(default=_now)


class RunRow(Row):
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
    created_at: Mapped[datetime] = mapped_column(default=_now)


class StepRow(Row):
    """A finished step. It commits together with the rows that the step made."""

    __tablename__ = "steps"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"), primary_key=True)
    iteration: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    task: Mapped[str] = mapped_column(primary_key=True)
    result: Mapped[Json]
    seconds: Mapped[float]


class TrajectoryRow(Row):
    __tablename__ = "trajectories"
    __table_args__ = (UniqueConstraint("run_id", "use", "iteration", "policy_id", "task", "seed", "sample"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"))
    use: Mapped[str]
    iteration: Mapped[int]
    policy_id: Mapped[str] = mapped_column(ForeignKey("policy_versions.id"))
    task: Mapped[str]
    split: Mapped[str]
    seed: Mapped[int] = mapped_column(BigInteger)
    sample: Mapped[int]
    instruction: Mapped[str]
    success: Mapped[bool]
    collided: Mapped[bool | None]
    steps: Mapped[int]
    arrays_key: Mapped[str]
    frames_key: Mapped[str | None]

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
        return StoredTrajectory(
            **{name: getattr(self, name) for name in StoredTrajectory.__dataclass_fields__}
        )


class ScoreRow(Row):
    """Raw terms. The reward depends on the rest of the group, so it is derived."""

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
    chosen_id: Mapped[int] = mapped_column(ForeignKey("trajectories.id"), primary_key=True)
    rejected_id: Mapped[int] = mapped_column(ForeignKey("trajectories.id"), primary_key=True)
    margin: Mapped[float]
