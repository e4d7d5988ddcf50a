import time

from wes_site.events.webhooks.sender import Sender
from wes_site.events.webhooks.services import deliveries, shifts

LOOK_EVERY_S = 0.1


def send_deliveries(token: str) -> None:
    """Starts whatever falls due until the shift ends or all is sent, then waits for the last answers."""
    if not shifts.begin(token):
        return
    ends = time.monotonic() + shifts.SHIFT_S
    with Sender() as sender:
        try:
            while time.monotonic() < ends:
                for attempt in deliveries.claim(sender.under_way.values()):
                    sender.start(attempt)
                if not sender.under_way:
                    break
                _settle_answers(sender)
        finally:
            shifts.end(token)
        while sender.under_way:
            _settle_answers(sender)


def _settle_answers(sender: Sender) -> None:
    if results := sender.collect(LOOK_EVERY_S):
        deliveries.settle(results)
