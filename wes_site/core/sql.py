"""Running the statements that `queries` and `rows` have built."""

import re
from functools import lru_cache
from typing import Any


def execute(connection: Any, sql: str, params: Any) -> Any:
    """Returns the cursor. On SQLite, Django's layers around it would cost more than these statements do."""
    if connection.vendor == "sqlite" and connection.in_atomic_block and not connection.queries_logged:
        with connection.wrap_database_errors:
            return connection.connection.execute(
                _for_sqlite(sql) if isinstance(params, dict) else sql.replace("%s", "?"), params
            )
    cursor = connection.cursor()
    cursor.execute(sql, params or None)
    return cursor


@lru_cache(maxsize=256)
def _for_sqlite(sql: str) -> str:
    return re.sub(r"%\((\w+)\)s", r":\1", sql)
