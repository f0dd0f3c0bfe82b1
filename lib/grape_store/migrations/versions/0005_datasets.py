"""Keeps imported recordings, whose outcomes may be unknown."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_JSON = sa.JSON(none_as_null=True)


def _let_success_be_null(table: str) -> None:
    if op.get_bind().dialect.name != "sqlite":
        op.alter_column(table, "success", nullable=True)
        return
    # SQLite can't alter a column, and copying the table would break the keys that refer to it.
    op.execute(f"ALTER TABLE {table} RENAME COLUMN success TO was")
    op.add_column(table, sa.Column("success", sa.Boolean()))
    op.execute(f"UPDATE {table} SET success = was")
    op.execute(f"ALTER TABLE {table} DROP COLUMN was")


def upgrade() -> None:
    _let_success_be_null("trajectories")
    _let_success_be_null("tallies")
    op.add_column("trajectories", sa.Column("episode", sa.Integer()))
    op.add_column("policy_versions", sa.Column("offline", _JSON))
    op.create_table(
        "datasets",
        *(sa.Column(name, sa.String(), nullable=False) for name in ("id", "name", "format")),
        *(sa.Column(name, _JSON, nullable=False) for name in ("columns", "names", "cameras", "layout")),
        sa.Column("warnings", sa.JSON(), nullable=False),
        sa.Column("imported_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_datasets"),
        sa.UniqueConstraint("name", name="uq_datasets_name"),
    )
    texts = ("dataset_id", "file", "fingerprint", "arrays_key", "alike", "task", "group")
    op.create_table(
        "recordings",
        *(sa.Column(name, sa.String(), nullable=False) for name in texts),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("episode", "steps")),
        *(sa.Column(name, _JSON, nullable=False) for name in ("columns", "clips", "recorded", "labels")),
        *(sa.Column(name, sa.Boolean()) for name in ("chosen", "success")),
        sa.Column("gaps", _JSON, nullable=False),
        sa.Column("seen", _JSON),
        sa.Column("instruction", sa.String()),
        sa.PrimaryKeyConstraint("dataset_id", "episode", name="pk_recordings"),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_recordings_dataset_id"),
    )
    op.create_index("ix_recordings_fingerprint", "recordings", ["fingerprint"])
    op.create_table(
        "imports",
        *(sa.Column(name, sa.String(), nullable=False) for name in ("id", "name", "status")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("done", "total")),
        sa.Column("error", sa.String()),
        sa.Column("result", _JSON),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_imports"),
    )
