"""Says of each earlier run that it trains with no clip, or it would resume with today's default."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    runs, connection = sa.table("runs", sa.column("id"), sa.column("config", sa.JSON)), op.get_bind()
    for run_id, config in connection.execute(sa.select(runs)).all():
        settled = config | {"training": {"clip": None} | config.get("training", {})}
        connection.execute(sa.update(runs).where(runs.c.id == run_id).values(config=settled))
