"""Snowflake ids: 41 bits of milliseconds since 2020, then 22 bits that count."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count

from django.db.models import Model

from wes_core import clock
from wes_core.db.locks import is_writing
from wes_core.db.prepared import prepared

EPOCH = datetime(2020, 1, 1, tzinfo=UTC)
COUNTER_BITS = 22


@cache
def _highest_key(model: type[Model]) -> prepared[[], int]:
    return prepared(lambda: model._default_manager.order_by("-pk").values_list("pk", flat=True)[:1])


def last_key(model: type[Model]) -> int:
    """Under the write lock, no other process can take the keys that follow."""
    assert is_writing()
    return max(_highest_key(model)(), default=0)


def first_at(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(milliseconds=1) << COUNTER_BITS


def snowflakes(model: type[Model]) -> Iterator[int]:
    """Rising ids, even when the clock is set back. Store the rows before asking for another series."""
    yield from count(max(first_at(clock.now()), last_key(model) + 1))


def parse(text: str) -> int | None:
    """The id that a text spells, if it can be one."""
    return int(text) if len(text) <= 19 and text.isascii() and text.isdigit() and int(text) < 2**63 else None
