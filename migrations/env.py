"""Alembic's entry point. The caller hands over a connection on which it has begun a transaction and taken the lock."""

from alembic import context

from sourcedesk.db.tables.base import Base
from sourcedesk.migrations.autogenerate import OPTIONS

context.configure(connection=context.config.attributes["connection"], target_metadata=Base.metadata, **OPTIONS)
context.run_migrations()
