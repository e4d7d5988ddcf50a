"""What orders do when a lower package, which cannot call them, announces a change."""

from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from dispatch.models import Command, Report, Step
from dispatch.tasks.state_machine import picked_late, put_done
from outbound.orders.models import IntakeHold
from outbound.orders.services import crediting
from outbound.receipts.services import receipts
from outbound.stations.services import put_backs
from warehouse.models import Stock
from warehouse.site import Site


@receiver(post_save, sender=Site)
def end_intake_hold(instance: Site, **more: Any) -> None:
    if not instance.paused:
        IntakeHold.objects.all().delete()


@receiver(picked_late)
def credit_late_pick(command: Command, report: Report, lot: Stock | None, **more: Any) -> None:
    crediting.credit_late_pick(command, report, lot)


@receiver(put_done)
def book_put(step: Step, qty: int, by: str, reason: str, **more: Any) -> None:
    if step.receipt_ref:
        receipts.book(step, qty, by, reason)
    else:
        put_backs.count_put(step, qty, by)
