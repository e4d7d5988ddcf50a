"""The open work at one instant, as JSON lines: a header, batches of rows, and an end mark."""

import json
from collections.abc import Iterator
from typing import Any

from django.db.models import Model

from dispatch.fleet import services as fleet
from dispatch.models import DeviceType
from warehouse.site import current_site
from wes_core import clock
from wes_core.db import dumps
from wes_core.db.locks import snapshot
from wes_site.forecast.learning import paces
from wes_site.forecast.tables import BLANKED, TAKEN, OpenWork


def conditions() -> dict[str, Any]:
    """What heartbeats tell. Without Redis, only the process that received them knows it."""
    states = fleet.device_states(current_site(), clock.now())
    return {
        "down": [one.code for one in states if one.fault or not one.online],
        "batteries": {one.code: one.battery for one in states if one.type == DeviceType.AGV},
    }


def lines(header: dict[str, Any]) -> Iterator[str]:
    """Read in one go, so that a slow reader does not keep the transaction open."""
    with snapshot():
        return iter([json.dumps(line, default=str) + "\n" for line in _lines(header)])


def _lines(header: dict[str, Any]) -> Iterator[dict[str, Any]]:
    current_site()  # The first read fixes the instant that the transaction sees.
    now, work, models = clock.now(), OpenWork(), dumps.tables()
    yield header | {"taken_at": now, "paces": paces(now)}
    for label, condition in TAKEN.items():
        for batch in dumps.batches_of(models[label]._base_manager.filter(condition(work))):
            yield _without_secrets(models[label], batch)
    yield {"end": True}


def _without_secrets(model: type[Model], batch: dict[str, Any]) -> dict[str, Any]:
    fields = enumerate(model._meta.local_concrete_fields)
    if not (defaults := {at: field.get_default() for at, field in fields if field.name in BLANKED}):
        return batch
    return batch | {"rows": [[defaults.get(at, value) for at, value in enumerate(row)] for row in batch["rows"]]}
