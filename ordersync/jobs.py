import contextlib
import logging
import time

from django.utils.translation import gettext as _

from ordersync.adapters.http import Connection, SourceError
from ordersync.models import OrderSource, Part, PartStatus
from ordersync.services import consuming, parts, reading, sync
from wes_core import clock
from wes_core.outages import OUTAGES

logger = logging.getLogger(__name__)

TURN_S = 5  # Then the part goes to the back of the queue, so that other parts and sources get workers too.


def work_on_part(key: int, attempt: int) -> None:
    if not (part := parts.take_over(key, attempt)):
        return
    with contextlib.suppress(parts.Superseded), Connection() as connection:
        try:
            _take_a_turn(part, connection)
        except SourceError as error:
            parts.retry_or_fail(part, error)
        except parts.Superseded:
            raise
        except Exception as error:
            logger.exception("Order sync failed at part %s", key)
            text = _("Berthline failed (%(error)s). The log has the details.") % {"error": type(error).__name__}
            # What is in memory may be ahead of a transaction that was rolled back.
            part.refresh_from_db(fields=["send_count", "received_count"])
            parts.retry_or_fail(part, SourceError(text, is_passing=isinstance(error, OUTAGES)))


def _take_a_turn(part: Part, connection: Connection) -> None:
    """Reading stays one page ahead of consuming, so that neither memory nor stored pages grow with the slice."""
    until = time.monotonic() + TURN_S
    while not (part.send_finished and part.received_count == part.send_count):
        if not (source := OrderSource.objects.filter(pk=part.slice.source_id).first()):
            raise parts.Superseded
        if not source.enabled:
            return parts.end_attempt(part, PartStatus.FAILED, _("The source was disabled."))
        if part.received_count < part.send_count:
            consuming.consume_page(source, part, until)
        elif source.quiet_until and source.quiet_until > clock.now():
            return parts.wait(part, source.quiet_until)
        else:
            reading.read_page(source, part, connection)
        if time.monotonic() > until:
            return parts.queue(part)
    return sync.finish_part(part)
