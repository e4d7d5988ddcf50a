"""What deliveries do when a lower package, which cannot call them, announces a change."""

from collections.abc import Collection
from typing import Any

from django.dispatch import receiver

from outbound.deliveries.services import custody
from warehouse.services.containers import arrived


@receiver(arrived)
def note_returns(codes: Collection[str], **more: Any) -> None:
    custody.note_returns(codes)
