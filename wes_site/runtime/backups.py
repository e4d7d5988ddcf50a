"""A site's data in one file that does not depend on the database: gzipped JSON lines, a header and then batches.

A backup is restored into the tables of the version that made it, and then migrated as that site would have been.
So every migration must be atomic, and reversible on empty tables.
"""

import gzip
import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils.translation import gettext as _

from dispatch.fleet.services import set_site_paused
from outbound.orders.services.holds import hold_after_restore
from wes_core import clock, ids, live
from wes_core.accounts.models import Token
from wes_core.db import dumps
from wes_core.db.locks import snapshot, writing
from wes_core.errors import BadInput, Conflict
from wes_core.events.cursors import record_restore
from wes_core.events.models import Event
from wes_core.management.base import has_pending_migrations

FORMAT = "berthline-backup-1"
# These are signed with the secret key or speak of running processes. The engine queues again whatever is due.
LEFT_OUT = ("sessions.session", "django_q.ormq", "django_q.task", "core.workerheartbeat", "forecast.forecast")


def _schema() -> list[str]:
    return sorted(".".join(node) for node in MigrationLoader(None).graph.leaf_nodes())


def _lines() -> Iterator[dict[str, Any]]:
    yield {"format": FORMAT, "schema": _schema(), "taken_at": clock.now().isoformat(timespec="seconds")}
    for label, model in dumps.tables().items():
        if label not in LEFT_OUT:
            yield from dumps.batches_of(model._base_manager.all())
    yield {"end": True}


def back_up(target: Path) -> None:
    """The file appears only once it is whole and on the disk."""
    if target.exists():
        raise Conflict("file_exists", _("%(file)s exists already.") % {"file": target})
    with TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
        with (partial := Path(folder, target.name)).open("wb") as file:
            with gzip.open(file, "wt", compresslevel=3, encoding="utf-8") as packed, snapshot():
                packed.writelines(json.dumps(line, default=str) + "\n" for line in _lines())
            file.flush()
            os.fsync(file.fileno())
        partial.rename(target)


def restore(source: Path, replace: bool) -> str:
    """All or nothing. The floor has moved on since the backup, so the site is left paused. Returns when that was."""
    try:
        # SQLite alters tables only with its checks off, which cannot change once a transaction has begun.
        with connection.constraint_checks_disabled(), gzip.open(source, "rt", encoding="utf-8") as lines:
            return _restore(map(json.loads, lines), replace)
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, ValidationError):
        raise BadInput("bad_backup", _("%(file)s is not a backup, or is damaged.") % {"file": source}) from None
    except (DataError, IntegrityError) as error:
        raise BadInput("bad_backup", _("The database refuses the backup: %(cause)s") % {"cause": error}) from None


@writing()
def _restore(lines: Iterator[Any], replace: bool) -> str:
    header: dict[str, Any] = next(lines, {})
    executor = MigrationExecutor(connection)
    schema = [(app, name) for app, _dot, name in (str(node).partition(".") for node in header["schema"])]
    if header["format"] != FORMAT or not all(node in executor.loader.graph.nodes for node in schema):
        message = _("Another version of Berthline made this backup. Restore it with that version, and then upgrade.")
        raise BadInput("other_version", message)
    if not replace and any(model._base_manager.exists() for model in (Event, Token, get_user_model())):
        raise Conflict("not_empty", _("This database holds a site. Add --replace to discard it."))
    highest_seq = ids.last_key(Event)
    _empty(dumps.tables())
    _migrate_back(executor, schema)
    _fill(dumps.tables(executor.loader.project_state(schema).apps), lines)
    ContentType.objects.clear_cache()
    if has_pending_migrations():
        call_command("migrate", verbosity=0)
    record_restore(header["taken_at"], highest_seq)
    set_site_paused(True, "restore")
    hold_after_restore()
    live.forget_all()
    return header["taken_at"]


def _empty(models: dict[str, type[Model]]) -> None:
    tables = [model._meta.db_table for model in models.values()]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))


def _migrate_back(executor: MigrationExecutor, schema: list[tuple[str, str]]) -> None:
    """Rather than drop the tables, which would take a site's own grants and views with them."""
    graph = executor.loader.graph
    kept = {earlier for node in schema for earlier in graph.forwards_plan(node)}
    in_order = [migration for migration, _back in executor.migration_plan(graph.leaf_nodes(), clean_start=True)]
    if later := [(one, True) for one in reversed(in_order) if (one.app_label, one.name) not in kept]:
        executor.migrate(schema, plan=later)


def _fill(models: dict[str, type[Model]], lines: Iterator[Any]) -> None:
    is_whole = False
    for line in lines:
        if not (is_whole := "end" in line):
            dumps.insert_rows(models[line["model"]], line["columns"], line["rows"])
    if not is_whole:
        raise EOFError
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # It alters no table that has a check outstanding.
