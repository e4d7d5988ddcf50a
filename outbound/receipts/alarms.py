"""Why a receipt cannot go on without a person."""

from django.utils.translation import gettext_noop

from wes_core.events.models import Alarm
from wes_core.messages import stored_message

KIND = "receipt_stuck"
NO_STATION = gettext_noop(
    "Receipt %(ref)s has no station: it is disabled or blocked, or no handheld serves it. Mend that, or close the "
    "receipt."
)
NO_CONTAINER = gettext_noop(
    "Receipt %(ref)s has no container for %(sku)s: none that holds it or is empty can be brought to %(station)s. Book "
    "an empty container in, or close the receipt."
)
NAMED_CONTAINER = gettext_noop(
    "Receipt %(ref)s names %(container)s, which cannot be brought to %(station)s. Bring it back into storage and open "
    "its way, or close the receipt."
)


def subject(key: int) -> str:
    return f"receipt:{key}"


def stuck(key: int, text: str, **values: str) -> Alarm:
    return Alarm(kind=KIND, subject=subject(key), phrase=stored_message(text, **values))
