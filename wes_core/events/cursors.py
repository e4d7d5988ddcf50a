"""Telling a reader of the event log when its cursor would make it miss something."""

from datetime import timedelta
from typing import Any

from django.utils.translation import gettext as _

from wes_core import clock, ids
from wes_core.errors import Gone
from wes_core.events.models import Event
from wes_core.events.services import Journal

RESTORED = "site.restored"
# No site records this many a second. So a restore numbers on from above all that was ever given out, even when the
# database that gave it out is gone, and stays within the 53 bits that JavaScript holds.
NUMBERS_PER_SECOND = 100_000
SMALLEST_JUMP = 1_000_000


def record_restore(taken_at: str, highest_known: int) -> None:
    """Readers may have seen events that the backup lacks, so their numbers must not be given out again."""
    journal, last = Journal(), ids.last_key(Event)
    journal.record(RESTORED, taken_at=taken_at, follows=last)
    by_the_clock = (clock.now() - ids.EPOCH) // timedelta(seconds=1) * NUMBERS_PER_SECOND
    journal.save(first_seq=max(by_the_clock, max(highest_known, last) + SMALLEST_JUMP))


def predecessor(seq: int, kind: str, data: Any) -> int:
    """The number of the event before this one."""
    return data.get("follows", seq - 1) if kind == RESTORED else seq - 1


def require_known_cursor(after: int) -> None:
    log = Event.objects.order_by("seq")
    last = log.values_list("seq", flat=True).last() or 0
    following = log.filter(seq__gt=after).values_list("seq", "type", "data").first()
    if after > last or (following and predecessor(*following) < after < following[0] - 1):
        message = _(
            "The log has no event %(after)d. If you were given it, the site has since been restored from a backup. "
            "Find the last site.restored event, and read on from its `follows`."
        )
        raise Gone("cursor_unknown", message % {"after": after})
    if following and after < predecessor(*following):
        message = _("The events after %(after)d have been pruned. The oldest that is left follows %(kept)d.")
        raise Gone("cursor_too_old", message % {"after": after, "kept": predecessor(*following)})
