"""What one pass of the engine does, in order."""

from typing import Any

from dispatch import phases as dispatch
from dispatch.adapters.base import Courier
from ordersync import phases as ordersync
from outbound.automatic import phases as automatic_outbound
from outbound.deliveries import phases as deliveries
from outbound.orders import phases as orders
from polling import phases as polling
from wes_site.core.phases import Phase
from wes_site.engine.pruning import prune_logs
from wes_site.events.webhooks import phases as webhooks


def phases(courier: Courier) -> list[Phase[Any]]:
    """The floor. A simulation runs only these."""
    return [
        dispatch.note_acknowledgements(courier),
        dispatch.apply_reports,
        dispatch.reconcile(),
        dispatch.sweep_overruns,
        dispatch.watch_devices(),
        *orders.PHASES,
        dispatch.assign_steps(),
        dispatch.send_on_errands,
        dispatch.send_commands(courier),
    ]


def job_phases() -> list[Phase[Any]]:
    """Housekeeping, and the phases that hand what has fallen due to the workers."""
    return [
        dispatch.archive_tasks,
        prune_logs,
        *deliveries.PHASES,
        *automatic_outbound.PHASES,
        *ordersync.PHASES,
        *polling.PHASES,
        *webhooks.PHASES,
    ]
