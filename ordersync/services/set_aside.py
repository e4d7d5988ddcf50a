"""Orders that could not be taken: kept with their reason until they are replayed, corrected or dismissed."""

import json
from collections.abc import Collection, Sequence

from django.db.models import Q
from django.utils.translation import gettext as _

from ordersync import alarms
from ordersync.adapters import mapping
from ordersync.adapters.mapping import Reading
from ordersync.models import OrderSource, Resolution, SetAsideOrder
from ordersync.services import holds, intake
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict
from wes_core.events.services import Journal


def keep_refused(source: OrderSource, readings: Sequence[Reading]) -> None:
    """Sets the refused ones aside, and resolves what the others have put right."""
    refused = {reading.digest: (reading, reading.refusal) for reading in readings if reading.refusal}
    if refused:
        for digest in source.set_aside.filter(digest__in=refused).values_list("digest", flat=True):
            del refused[digest]
        SetAsideOrder.objects.bulk_create(
            SetAsideOrder(
                source=source,
                digest=digest,
                upstream_id=reading.upstream_id,
                updated_at=reading.updated_at,
                row=json.dumps(reading.row),
                code=refusal.code,
                reason=refusal.detail,
                created_at=clock.now(),
            )
            for digest, (reading, refusal) in refused.items()
        )
    taken = [reading for reading in readings if reading.is_news]
    related = _set_aside_for(source, taken)
    superseded = _superseded(related, taken)
    if refused or superseded:
        _resolve(source, superseded, Resolution.SUPERSEDED)
    unsettled = [reading for reading, _refusal in refused.values()]
    holds.review(source.code, {one.upstream_id for one in unsettled} | {one.upstream_id for one in related})


def _set_aside_for(source: OrderSource, taken: Sequence[Reading]) -> list[SetAsideOrder]:
    if not taken or not source.set_aside.open().exists():
        return []
    is_related = Q(upstream_id__in={one.upstream_id for one in taken}) | Q(digest__in={one.digest for one in taken})
    return list(source.set_aside.open().filter(is_related).defer("row"))


def _superseded(related: Sequence[SetAsideOrder], taken: Sequence[Reading]) -> list[int]:
    """A row whose time could not be read is no newer than the moment when it came."""
    if not related:
        return []
    newest, digests = {reading.upstream_id: reading.updated_at for reading in taken}, {one.digest for one in taken}
    return [
        one.pk
        for one in related
        if one.digest in digests or ((sound := newest[one.upstream_id]) and (one.updated_at or one.created_at) < sound)
    ]


def _resolve(source: OrderSource, keys: Collection[int], resolution: Resolution) -> None:
    """The source's one alarm follows what is left."""
    journal, left = Journal(), source.set_aside.open()
    left.filter(id__in=keys).update(resolution=resolution, resolved_at=journal.now)
    if latest := left.defer("row").last():
        journal.raise_alarm(alarms.set_aside(source.code, left.count(), latest.upstream_id, latest.reason))
    else:
        journal.close_alarm(alarms.set_aside_subject(source.code))
    journal.save()


def _still_open(key: int) -> SetAsideOrder:
    if not (order := SetAsideOrder.objects.open().filter(pk=key).first()):
        raise Conflict("already_resolved", _("This order is no longer set aside."))
    return order


@writing()
def replay(key: int, corrected: str | None = None) -> None:
    """By the source's present settings. A version that has been overtaken meanwhile changes nothing."""
    order = _still_open(key)
    try:
        row = json.loads(order.row if corrected is None else corrected)
    except (ValueError, RecursionError) as error:
        raise BadInput("invalid", _("This is not JSON: %(cause)s") % {"cause": error}) from None
    reading = mapping.understand(order.source, row, order.updated_at or order.created_at)
    intake.take(order.source, [reading], wins_ties=True)
    if reading.refusal:
        raise reading.refusal
    _resolve(order.source, [key], Resolution.REPLAYED)
    holds.review(order.source_id, {order.upstream_id, reading.upstream_id})


@writing()
def dismiss(key: int) -> None:
    """The version that was taken before it may be picked again."""
    order = _still_open(key)
    _resolve(order.source, [key], Resolution.DISMISSED)
    holds.review(order.source_id, [order.upstream_id])
