"""The receipts' share of an engine pass. It comes before the orders', which would take a free container first."""

from operator import attrgetter

from dispatch.engine_pass import Phase
from outbound.receipts.services import visits


def send_for_containers() -> Phase[visits.Plan]:
    return Phase("fetch for receipts", visits.Planner().decide, visits.carry_out, key=attrgetter("receipt.id"))
