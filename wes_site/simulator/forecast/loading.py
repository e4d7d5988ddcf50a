"""A snapshot, into the scratch database."""

import json
from collections.abc import Iterable
from typing import Any

from django.db import connection, transaction

from wes_core.db import dumps
from wes_site.simulator.staging import favour_speed, make_tables


def load(lines: Iterable[str]) -> dict[str, Any]:
    """Returns its header."""
    make_tables()
    favour_speed()
    models = dumps.tables()
    connection.disable_constraint_checking()  # Rows may refer to history, which was left out.
    batches = map(json.loads, lines)
    header: dict[str, Any] = next(batches, {})
    with transaction.atomic():
        for batch in batches:
            if "end" in batch:
                return header
            dumps.insert_rows(models[batch["model"]], batch["columns"], batch["rows"])
    raise EOFError("The snapshot has no end.")
