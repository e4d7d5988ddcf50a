"""What one pass of the engine does, in order."""

from typing import Any

from dispatch import phases as dispatch
from dispatch.adapters.protocols import Adapters
from dispatch.engine_pass import Phase
from ordersync import phases as ordersync
from outbound.automatic import phases as automatic_outbound
from outbound.deliveries import phases as deliveries
from outbound.orders import phases as orders
from outbound.receipts import phases as receipts
from polling import phases as polling
from wes_site.engine import pruning
from wes_site.engine import webhook_phases as webhooks
from wes_site.engine.clock_steps import follow_the_clock
from wes_site.engine.notification_phases import notify_people
from wes_site.engine.report_phases import sum_up_quarters


def phases(adapters: Adapters) -> list[Phase[Any]]:
    """The floor. A simulation runs only these."""
    return [
        follow_the_clock(),
        dispatch.connect_controllers(adapters),
        dispatch.note_acknowledgements(adapters),
        dispatch.apply_stored_reports,
        dispatch.reconcile(),
        dispatch.sweep_overruns,
        dispatch.note_first_heartbeats,
        dispatch.watch_devices(),
        dispatch.watch_steering(),
        dispatch.note_vehicles_moved_aside,
        receipts.send_for_containers(),
        *orders.phases(),
        dispatch.assign_steps(),
        dispatch.charge_and_park,
        dispatch.send_commands(adapters),
    ]


def job_phases() -> list[Phase[Any]]:
    """Housekeeping, and the phases that hand what has fallen due to the workers."""
    return [
        dispatch.archive_tasks,
        *pruning.PHASES,
        sum_up_quarters,
        *deliveries.PHASES,
        *automatic_outbound.PHASES,
        *ordersync.PHASES,
        *polling.PHASES,
        *webhooks.PHASES,
        notify_people,
    ]
