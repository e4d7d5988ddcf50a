from typing import Any

import redis
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.translation import gettext as _

from wes_core.audit import tracking
from wes_core.errors import Refusal
from wes_core.versions import require_supported_servers


def port_number(text: str) -> int:
    if not 0 < int(text) < 2**16:
        raise ValueError
    return int(text)


def has_pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


class SiteCommand(BaseCommand):
    """A command that ends with a message, not a traceback, when its input or its database is at fault."""

    requires_system_checks: Any = []
    needs_tables = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            require_supported_servers()
            if self.needs_tables and has_pending_migrations():
                raise CommandError(_("The database is not up to date. Run the migrate command first."))
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None
        except redis.RedisError as error:
            raise CommandError(_("Redis cannot be used: %(cause)s") % {"cause": error}) from None
        except OperationalError as error:
            raise CommandError(_("The database cannot be used: %(cause)s") % {"cause": error}) from None


class TrackedCommand(BaseCommand):
    """What it does to records goes into the log of changes, under the command's name."""

    def execute(self, *args: Any, **options: Any) -> Any:
        with tracking.acting_as(f"command:{self.__module__.rpartition('.')[2]}"):
            return super().execute(*args, **options)
