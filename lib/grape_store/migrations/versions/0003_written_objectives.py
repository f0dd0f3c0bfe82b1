"""Keeps the model, prompts and answers that wrote an objective."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("objective_versions", sa.Column("accounts", sa.JSON(none_as_null=True), nullable=True))
