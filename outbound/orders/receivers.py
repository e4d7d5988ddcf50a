"""What orders do when a lower package, which cannot call them, announces a change."""

from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from outbound.orders.models import IntakeHold
from warehouse.site import Site


@receiver(post_save, sender=Site)
def end_intake_hold(instance: Site, **more: Any) -> None:
    if not instance.paused:
        IntakeHold.objects.all().delete()
