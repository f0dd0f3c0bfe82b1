"""Jobs, labels, deployments, and what lists of trajectories are sorted and counted by."""

from itertools import groupby

import sqlalchemy as sa
from alembic import op

from grape_vla.objectives import Weights
from grape_vla.reward import rewards
from grape_vla.score import Score, StageScore

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "deployments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("alias", sa.String(), nullable=False),
        sa.Column("policy_id", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("rolled_back_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["policy_id"], ["policy_versions.id"], name=op.f("fk_deployments_policy_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_deployments")),
    )
    op.create_table(
        "episodes",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("policy_id", sa.String(), nullable=False),
        sa.Column("success", sa.Boolean(), nullable=True),
        sa.Column("collided", sa.Boolean(), nullable=True),
        sa.Column("steps", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["policy_id"], ["policy_versions.id"], name=op.f("fk_episodes_policy_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_episodes")),
    )
    op.create_index(op.f("ix_episodes_policy_id"), "episodes", ["policy_id"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("iteration", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("task", sa.String(), nullable=False),
        sa.Column("shard", sa.Integer(), nullable=False),
        sa.Column("queue", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("batch", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("result", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("crashes", sa.Integer(), nullable=False),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("worker", sa.String(), nullable=True),
        sa.Column("lease", sa.String(), nullable=True),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("sent_at", sa.Double(), nullable=True),
        sa.Column("started_at", sa.Double(), nullable=True),
        sa.Column("finished_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_jobs_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
        sa.UniqueConstraint("run_id", "iteration", "kind", "task", "shard", name=op.f("uq_jobs_run_id")),
    )
    op.create_index("ix_jobs_waiting", "jobs", ["status", "queue", "id"], unique=False)
    op.create_table(
        "tallies",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("use", sa.String(), nullable=False),
        sa.Column("iteration", sa.Integer(), nullable=False),
        sa.Column("policy_id", sa.String(), nullable=False),
        sa.Column("task", sa.String(), nullable=False),
        sa.Column("success", sa.Boolean(), nullable=False),
        sa.Column("collided", sa.Boolean(), nullable=True),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_tallies_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tallies")),
    )
    op.create_index(op.f("ix_tallies_run_id"), "tallies", ["run_id"], unique=False)
    op.create_table(
        "labels",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("trajectory_id", sa.Integer(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("content", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_labels_run_id")),
        sa.ForeignKeyConstraint(["trajectory_id"], ["trajectories.id"], name=op.f("fk_labels_trajectory_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_labels")),
        sa.UniqueConstraint("trajectory_id", "subject", name=op.f("uq_labels_trajectory_id")),
    )
    op.create_index(op.f("ix_labels_run_id"), "labels", ["run_id"], unique=False)
    op.add_column("objective_versions", sa.Column("saved_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("pairs", sa.Column("labelled", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("pairs", sa.Column("discarded", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_index(op.f("ix_pairs_chosen_id"), "pairs", ["chosen_id"], unique=False)
    op.create_index(op.f("ix_pairs_rejected_id"), "pairs", ["rejected_id"], unique=False)
    op.add_column("policy_versions", sa.Column("action_spec", sa.JSON(none_as_null=True), nullable=True))
    op.add_column(
        "runs", sa.Column("evaluation_only", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("runs", sa.Column("paired", sa.Boolean(), server_default=sa.true(), nullable=False))
    op.add_column("runs", sa.Column("split", sa.String(), server_default="in-domain", nullable=False))
    op.add_column("runs", sa.Column("as_jobs", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("runs", sa.Column("reviewed", sa.Integer(), nullable=True))
    op.add_column("runs", sa.Column("idempotency_key", sa.String(), nullable=True))
    op.add_column("runs", sa.Column("request_hash", sa.String(), nullable=True))
    op.create_index(op.f("ix_runs_idempotency_key"), "runs", ["idempotency_key"], unique=True)
    op.add_column("trajectories", sa.Column("outcome", sa.Boolean(), nullable=True))
    op.add_column("trajectories", sa.Column("reward", sa.Double(), nullable=True))
    op.add_column("trajectories", sa.Column("cost", sa.Double(), nullable=True))
    for name, columns in {
        "id": ["id"],
        "reward": ["reward", "id"],
        "steps": ["steps", "id"],
        "cost": ["cost", "id", "reward"],
        "iteration": ["iteration", "reward", "id"],
    }.items():
        nulls = {each: "NULLS FIRST" for each in columns if each in ("reward", "steps", "cost")}
        op.create_index(
            f"ix_trajectories_by_{name}", "trajectories", ["run_id", "use", *columns], postgresql_ops=nulls
        )
    alike = "run_id, use, iteration, policy_id, task, success, collided"
    op.execute(
        f"INSERT INTO tallies ({alike}, count) SELECT {alike}, count(*) FROM trajectories GROUP BY {alike}"
    )
    _derive_rewards()


def _derive_rewards() -> None:
    connection = op.get_bind()
    scored = sa.text(
        "SELECT id, run_id, iteration, task, seed, steps, success, r_self, r_ext, gap, breach, stages,"
        " content FROM trajectories JOIN scores ON trajectory_id = id"
        " JOIN objective_versions ON version = objective_version ORDER BY run_id, iteration, task, seed"
    ).columns(stages=sa.JSON, content=sa.JSON, success=sa.Boolean)
    derived = []
    for _, members in groupby(connection.execute(scored), key=lambda row: row[1:5]):
        rows = list(members)
        scores = [Score(tuple(StageScore(**stage) for stage in row.stages), *row[5:11]) for row in rows]
        earned = rewards(scores, Weights(**rows[0].content["weights"]))
        for row, score, reward in zip(rows, scores, earned, strict=True):
            derived.append({"id": row.id, "reward": reward, "cost": score.cost})
    if derived:
        connection.execute(
            sa.text("UPDATE trajectories SET reward = :reward, cost = :cost WHERE id = :id"), derived
        )
