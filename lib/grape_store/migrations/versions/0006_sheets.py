"""Names the sheet that holds a copy of a trajectory's tracks. One that has none is read from its own blob."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("trajectories", sa.Column("sheet_key", sa.String(), nullable=True))
