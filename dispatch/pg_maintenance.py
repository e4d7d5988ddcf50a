"""Tells PostgreSQL to vacuum the tables that are both a queue and a history."""

from typing import Any

from django.db import connection

from dispatch.models import Command, Step, Task

# Finished work leaves dead entries in the indexes of waiting work, and each pass walks over them until a vacuum.
# By default that comes after a fifth of the table has changed, so a pass would grow with the history.
SETTINGS = "autovacuum_vacuum_scale_factor = 0.005, vacuum_index_cleanup = on"


def set_up(**signal: Any) -> None:
    """After every `migrate`, and not as a migration: the tables and their backups stay the same."""
    if connection.vendor == "postgresql":
        tables = {model._meta.db_table for model in (Task, Step, Command)}
        with connection.cursor() as cursor:
            for table in sorted(tables & set(connection.introspection.table_names(cursor))):
                cursor.execute(f'ALTER TABLE "{table}" SET ({SETTINGS})')
