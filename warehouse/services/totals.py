"""Stock by SKU and batch, as of one event."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Max, Model, Q, QuerySet, Sum
from django.utils.translation import gettext as _

from warehouse.models import Stock, TotalsChange
from wes_core import clock
from wes_core.db import bulk
from wes_core.db.locks import snapshot
from wes_core.errors import Gone
from wes_core.events.cursors import RESTORED
from wes_core.events.models import Event

FIGURES = ("qty", "reserved", "held", "expired")
LISTING_LASTS = timedelta(hours=1)
CHANGES_KEPT_FOR = timedelta(days=1)

Share = tuple[str, str, str, int, int, bool]  # What one lot adds to the totals.
_share_of = attrgetter("container_id", "sku", "batch", "qty", "reserved", "expired")


def shares_of(lots: Iterable[Stock]) -> list[Share]:
    return list(map(_share_of, lots))


def note_changes(
    before: Sequence[Share],
    after: Sequence[Share],
    now: datetime,
    were_held: Collection[str] = (),
    are_held: Collection[str] = (),
) -> list[TotalsChange]:
    """Call under the write lock, so that changes are numbered in the order of their commits."""
    if before == after and were_held == are_held:
        return []
    sums: defaultdict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * len(FIGURES))
    for sign, shares, held in ((-1, before, were_held), (1, after, are_held)):
        for code, sku, batch, qty, reserved, expired in shares:
            for at, units in enumerate((qty, reserved, qty * (code in held), qty * expired)):
                sums[sku, batch][at] += sign * units
    changes = [
        bulk.new(TotalsChange, sku=sku, batch=batch, at=now, **dict(zip(FIGURES, figures, strict=True)))
        for (sku, batch), figures in sorted(sums.items())
        if any(figures)
    ]
    bulk.insert(changes)
    return changes


def as_told(changes: Iterable[TotalsChange]) -> list[dict[str, Any]]:
    """For an event. Reservations come and go with every order, and are no news to a WMS."""
    return [
        {"sku": one.sku, "batch": one.batch or None, "qty": one.qty, "held": one.held, "expired": one.expired}
        for one in changes
        if one.qty or one.held or one.expired
    ]


class Bookmark(NamedTuple):
    """The moment that a listing is of, and how far it has got."""

    as_of_seq: int
    last_change: int
    began: float
    sku: str = ""
    batch: str = ""


class Page(NamedTuple):
    as_of_seq: int
    rows: list[dict[str, Any]]
    next: Bookmark | None


def page(limit: int, after: Bookmark | None = None, **only: str) -> Page:
    """The totals as they are, less what has changed since the first page was read. It takes no lock."""
    with snapshot():
        if after:
            _require_current(after)
        mark = after or Bookmark(_last_key(Event), _last_key(TotalsChange), _now())
        onward = Q(sku__gte=mark.sku, **only) & ~Q(sku=mark.sku, batch__lte=mark.batch)
        lots, since = Stock.objects.filter(onward), TotalsChange.objects.filter(onward, id__gt=mark.last_change)
        keys = lots.values_list("sku", "batch").union(since.values_list("sku", "batch")).order_by("sku", "batch")
        found = list(keys[: limit + 1])
        skus = {sku for sku, _batch in found[:limit]}
        now = _sums(lots, skus, Sum("qty", filter=Q(container__held=True)), Sum("qty", filter=Q(expired=True)))
        changed = _sums(since, skus, Sum("held"), Sum("expired"))
    rows: list[dict[str, Any]] = [
        {"sku": sku, "batch": batch}
        | {name: now[sku, batch][at] - changed[sku, batch][at] for at, name in enumerate(FIGURES)}
        for sku, batch in found[:limit]
    ]
    following = mark._replace(sku=rows[-1]["sku"], batch=rows[-1]["batch"]) if len(found) > limit else None
    return Page(mark.as_of_seq, [row for row in rows if row["qty"]], following)


def _sums(rows: QuerySet[Any], skus: Collection[str], held: Sum, expired: Sum) -> defaultdict[Any, list[int]]:
    sums = {"units": Sum("qty"), "units_reserved": Sum("reserved"), "units_held": held, "units_expired": expired}
    grouped = rows.filter(sku__any_of=skus).values_list("sku", "batch").annotate(**sums)
    return defaultdict(lambda: [0] * len(FIGURES), {row[:2]: [int(units or 0) for units in row[2:]] for row in grouped})


def _last_key(model: type[Model]) -> int:
    return int(model._default_manager.aggregate(last=Max("pk", default=0))["last"])


def _now() -> float:
    return clock.now().timestamp()


def has_lapsed(mark: Bookmark) -> bool:
    is_old = _now() - mark.began > LISTING_LASTS.total_seconds()
    return is_old or Event.objects.filter(seq__gt=mark.as_of_seq, type=RESTORED).exists()


def _require_current(mark: Bookmark) -> None:
    if has_lapsed(mark):
        message = _("This listing is over an hour old, or from before a restore. Start again at its first page.")
        raise Gone("cursor_too_old", message)
