"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "objective_versions",
        sa.Column("version", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("content", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("version", name=op.f("pk_objective_versions")),
    )
    op.create_table(
        "policy_versions",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("origin", sa.String(), nullable=False),
        sa.Column("files", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("parent_id", sa.String(), nullable=True),
        sa.Column("objective_version", sa.String(), nullable=True),
        sa.Column("run_id", sa.String(), nullable=True),
        sa.Column("iteration", sa.Integer(), nullable=True),
        sa.Column("evaluation", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["objective_version"],
            ["objective_versions.version"],
            name=op.f("fk_policy_versions_objective_version"),
        ),
        sa.ForeignKeyConstraint(
            ["parent_id"], ["policy_versions.id"], name=op.f("fk_policy_versions_parent_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_policy_versions")),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("config", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("keypoints", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("objective_version", sa.String(), nullable=False),
        sa.Column("base_id", sa.String(), nullable=False),
        sa.Column("head_id", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["base_id"], ["policy_versions.id"], name=op.f("fk_runs_base_id")),
        sa.ForeignKeyConstraint(["head_id"], ["policy_versions.id"], name=op.f("fk_runs_head_id")),
        sa.ForeignKeyConstraint(
            ["objective_version"], ["objective_versions.version"], name=op.f("fk_runs_objective_version")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
    )
    op.create_table(
        "steps",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("iteration", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("task", sa.String(), nullable=False),
        sa.Column("result", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_steps_run_id")),
        sa.PrimaryKeyConstraint("run_id", "iteration", "kind", "task", name=op.f("pk_steps")),
    )
    op.create_table(
        "trajectories",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("use", sa.String(), nullable=False),
        sa.Column("iteration", sa.Integer(), nullable=False),
        sa.Column("policy_id", sa.String(), nullable=False),
        sa.Column("task", sa.String(), nullable=False),
        sa.Column("split", sa.String(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("sample", sa.Integer(), nullable=False),
        sa.Column("instruction", sa.String(), nullable=False),
        sa.Column("success", sa.Boolean(), nullable=False),
        sa.Column("collided", sa.Boolean(), nullable=True),
        sa.Column("steps", sa.Integer(), nullable=False),
        sa.Column("arrays_key", sa.String(), nullable=False),
        sa.Column("frames_key", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["policy_id"], ["policy_versions.id"], name=op.f("fk_trajectories_policy_id")
        ),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_trajectories_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trajectories")),
        sa.UniqueConstraint(
            "run_id",
            "use",
            "iteration",
            "policy_id",
            "task",
            "seed",
            "sample",
            name=op.f("uq_trajectories_run_id"),
        ),
    )
    op.create_table(
        "pairs",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("iteration", sa.Integer(), nullable=False),
        sa.Column("chosen_id", sa.Integer(), nullable=False),
        sa.Column("rejected_id", sa.Integer(), nullable=False),
        sa.Column("margin", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["chosen_id"], ["trajectories.id"], name=op.f("fk_pairs_chosen_id")),
        sa.ForeignKeyConstraint(["rejected_id"], ["trajectories.id"], name=op.f("fk_pairs_rejected_id")),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_pairs_run_id")),
        sa.PrimaryKeyConstraint("run_id", "iteration", "chosen_id", "rejected_id", name=op.f("pk_pairs")),
    )
    op.create_table(
        "scores",
        sa.Column("trajectory_id", sa.Integer(), nullable=False),
        sa.Column("objective_version", sa.String(), nullable=False),
        sa.Column("r_self", sa.Double(), nullable=False),
        sa.Column("r_ext", sa.Double(), nullable=False),
        sa.Column("gap", sa.Double(), nullable=False),
        sa.Column("breach", sa.Integer(), nullable=True),
        sa.Column("stages", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["objective_version"], ["objective_versions.version"], name=op.f("fk_scores_objective_version")
        ),
        sa.ForeignKeyConstraint(["trajectory_id"], ["trajectories.id"], name=op.f("fk_scores_trajectory_id")),
        sa.PrimaryKeyConstraint("trajectory_id", "objective_version", name=op.f("pk_scores")),
    )
