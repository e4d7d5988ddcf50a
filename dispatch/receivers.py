"""What dispatch does when a lower package, which cannot call it, asks."""

from collections.abc import Collection
from typing import Any

from django.dispatch import receiver

from dispatch.tasks import services as tasks
from warehouse.services.containers import put_away_asked


@receiver(put_away_asked)
def put_away(codes: Collection[str], **more: Any) -> None:
    tasks.put_away(codes)
