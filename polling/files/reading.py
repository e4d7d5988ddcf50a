"""From a file to the entries that `cards.store` takes."""

import re
import unicodedata
from collections.abc import Callable, Collection
from datetime import tzinfo
from typing import Any

from django.utils.translation import gettext as _

from polling.adapters.http import STATUSES
from polling.rules.stops import ONLINE, STOPPED
from polling.serializers import CardInput
from wes_core.api.serializers import SHOWN_FAULTS
from wes_core.errors import BadInput, in_row
from wes_core.spreadsheets import cells
from wes_core.spreadsheets.dates import Dates
from wes_core.spreadsheets.headers import Columns
from wes_core.spreadsheets.sheets import FileOptions, Row, Table, read_table

FIELDS = CardInput.Meta.fields
COLUMNS = Columns({name: name for name in FIELDS}, ["iccid"])
# What an empty cell stands for. In the other columns it leaves the value as it is.
CLEARED = {"carrier": "", "device_code": None, "data_limit_mb": None, "package_expires_at": None}


def _plain(cell: Any) -> str:
    return unicodedata.normalize("NFKC", cells.code(cell))


def _iccid(cell: Any) -> str:
    """Cards print it in groups, and people put an apostrophe first to keep it text."""
    return re.sub(r"\A'|\s", "", _plain(cell))


def _status(cell: Any) -> int:
    named = STATUSES | {"online": ONLINE, "stopped": STOPPED}
    return named[word] if (word := _plain(cell).casefold()) in named else cells.whole_number(cell)


class _RowReader:
    def __init__(self, table: Table, zone: tzinfo, devices: Collection[str], options: FileOptions) -> None:
        self.titles, self.shapes, self.devices = table.titles, CardInput().fields, devices
        self.first_rows: dict[str, int] = {}
        self.readers: dict[str, Callable[[Any], Any]] = {
            "iccid": _iccid,
            "carrier": cells.unguarded,
            "device_code": cells.unguarded,
            "polling_enabled": cells.yes_or_no,
            "network_status": _status,
            "data_limit_mb": cells.Decimals(table.rows, ["data_limit_mb"], options.decimal_mark).read,
            "package_expires_at": Dates(table.rows, "package_expires_at", zone, options.date_order).read,
        }

    def read(self, row: Row) -> dict[str, Any]:
        cells.require_aligned(row)
        entry = {}
        for name, cell in row.cells.items():
            shape = self.shapes[name]
            if cell != "" or name == "iccid":
                entry[str(shape.source)] = cells.read(self.titles[name], cell, self.readers[name], shape)
            elif name in CLEARED:
                entry[str(shape.source)] = CLEARED[name]
        if (device := entry.get("device_id")) and device not in self.devices:
            raise ValueError(_("There is no device %(code)s.") % {"code": device})
        if (first := self.first_rows.setdefault(entry["iccid"], row.number)) != row.number:
            raise ValueError(_("%(iccid)s stands in row %(row)d too.") % {"iccid": entry["iccid"], "row": first})
        return entry


def read_cards(
    content: bytes, zone: tzinfo, devices: Collection[str], options: FileOptions
) -> tuple[list[dict[str, Any]], Table]:
    """Returns the entries, and the table that they came from. One bad row refuses the file."""
    table = read_table(content, COLUMNS, options)
    reader = _RowReader(table, zone, devices, options)
    entries, faults = [], []
    for row in table.rows:
        try:
            entries.append(reader.read(row))
        except ValueError as error:
            faults.append(in_row(row.number, error))
            if len(faults) == SHOWN_FAULTS:
                break
    if faults:
        raise BadInput("invalid", "\n".join(faults))
    return entries, table
