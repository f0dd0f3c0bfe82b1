"""Keeps the suites that clients declare."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "suites",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("declaration", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_suites"),
    )
