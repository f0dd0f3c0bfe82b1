"""Run by Alembic, on the connection that `Store` hands it."""

from alembic import context

from grape_store.tables import Row

context.configure(context.config.attributes["connection"], target_metadata=Row.metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
