"""From cards to a file that the import reads back unchanged."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from polling.files.reading import FIELDS
from polling.models import IotCard
from polling.rules.checks import Check
from wes_core.errors import TooLarge
from wes_core.spreadsheets import writing

STATE = ["stopped_by", "stop_reasons", "realname_verified", "used_mb", *(check.last_check_field for check in Check)]
TITLES = [*FIELDS, *STATE]
COLUMN_OF = {"device_code": "device", "stop_reasons": "reason_codes"}
PAGE = 2000
WORKBOOK_ROWS = 50_000  # A workbook takes far longer to make than CSV.


def _rows(cards: QuerySet[IotCard]) -> Iterator[Any]:
    rows, after = cards.order_by("iccid").values_list(*(COLUMN_OF.get(title, title) for title in TITLES)), ""
    while page := list(rows.filter(iccid__gt=after)[:PAGE]):
        yield from page
        after = page[-1][0]


def as_csv(cards: QuerySet[IotCard], zone: tzinfo) -> Iterator[str]:
    return writing.as_csv(TITLES, _rows(cards), zone)


def as_workbook(cards: QuerySet[IotCard], zone: tzinfo) -> bytes:
    if cards.order_by()[WORKBOOK_ROWS:].exists():
        message = _("A workbook holds %(most)d cards at most. Filter the list, or export CSV.")
        raise TooLarge("too_many_items", message % {"most": WORKBOOK_ROWS})
    return writing.as_workbook(TITLES, _rows(cards), zone, texts=["iccid"])
