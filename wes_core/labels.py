"""The codes in events and alarms, as people read them. Each app registers its own, in its `labels` module."""

import re
from collections.abc import Mapping
from typing import Any

EVENT_TYPES: dict[str, Any] = {}
ALARM_KINDS: dict[str, Any] = {}
# These three go by the name of a field in an event's data.
FIELDS: dict[str, Any] = {}
VALUES: dict[str, Mapping[Any, Any]] = {}
RECORDS: dict[str, str] = {}  # The model whose key the field holds.


def register(
    events: Mapping[str, Any] | None = None,
    alarms: Mapping[str, Any] | None = None,
    fields: Mapping[str, Any] | None = None,
    values: Mapping[str, Mapping[Any, Any]] | None = None,
    records: Mapping[str, str] | None = None,
) -> None:
    EVENT_TYPES.update(events or {})
    ALARM_KINDS.update(alarms or {})
    FIELDS.update(fields or {})
    VALUES.update(values or {})
    RECORDS.update(records or {})


def label_of(labels: Mapping[str, Any], code: str) -> str:
    return str(labels.get(code) or re.sub(r"[._]", " ", code).capitalize())
