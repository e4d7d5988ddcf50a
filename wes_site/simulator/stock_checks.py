"""What an upstream system would make of the stock, from one listing and the events after it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from warehouse.models import Stock
from warehouse.services import totals
from wes_core.db.prepared import prepared
from wes_core.events.models import Event

CARRIED = ("qty", "held", "expired")
Figures = Counter[tuple[str, str, str]]  # By SKU, batch and figure.


@prepared
def _lots() -> QuerySet[Stock, Any]:
    return Stock.objects.values_list("sku", "batch", "qty", "reserved", "container__held", "expired")


def _as_stored() -> Figures:
    figures = Figures()
    for sku, batch, qty, reserved, held, expired in _lots():
        for name, units in zip(totals.FIGURES, (qty, reserved, qty * held, qty * expired), strict=True):
            figures[sku, batch, name] += units
    return figures


def _figures_in(rows: Sequence[dict[str, Any]], names: Sequence[str]) -> Figures:
    return Counter({(row["sku"], row["batch"] or "", name): row[name] for row in rows for name in names})


def _carried(figures: Figures) -> Figures:
    return Counter({key: units for key, units in figures.items() if key[2] in CARRIED})


class Reconciler:
    """It reads a listing slowly, a row at a time, so that work goes on between the pages."""

    PASSES_PER_PAGE = 15

    def __init__(self) -> None:
        self._passes = 0
        self._begin()

    def _begin(self) -> None:
        self._page, self._at_first_page = totals.page(1), _as_stored()
        self._listed = _figures_in(self._page.rows, totals.FIGURES)
        self._books, self._booked_to = _carried(self._at_first_page), self._page.as_of_seq

    def watch(self, events: Sequence[Event]) -> Iterator[str]:
        for event in events:
            if event.type == "stock.changed" and event.seq > self._booked_to:
                self._books.update(_figures_in(event.data["changes"], CARRIED))
        if not events:
            return
        if self._books != _carried(_as_stored()):
            yield "the stock as listed, with the events since, is not the stock as it is"
        self._passes += 1
        if self._passes % self.PASSES_PER_PAGE == 0:
            yield from self._read_on()

    def _read_on(self) -> Iterator[str]:
        mark = self._page.next
        if mark and not totals.has_lapsed(mark):
            self._page = totals.page(1, mark)
            self._listed.update(_figures_in(self._page.rows, totals.FIGURES))
            return
        if not mark and self._listed != self._at_first_page:
            yield "the pages of a stock listing are not of one moment"
        self._begin()
