import time

from wes_core.events.webhooks.sender import Sender
from wes_core.events.webhooks.services import deliveries, leases

LOOK_EVERY_S = 0.1


def send_deliveries(token: str) -> None:
    """Starts whatever falls due until the lease ends or all is sent, then waits for the last answers."""
    if not leases.begin(token):
        return
    ends = time.monotonic() + leases.LEASE_S
    with Sender() as sender:
        try:
            while time.monotonic() < ends:
                for attempt in deliveries.claim(sender.under_way.values()):
                    sender.start(attempt)
                if not sender.under_way:
                    break
                _settle_answers(sender)
        finally:
            leases.end(token)
        while sender.under_way:
            _settle_answers(sender)


def _settle_answers(sender: Sender) -> None:
    if results := sender.collect(LOOK_EVERY_S):
        deliveries.settle(results)
