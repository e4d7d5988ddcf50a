"""What the master control tells the rest of Berthline: heartbeats, routes and alarms."""

from collections.abc import Iterator

from dispatch import alarms
from dispatch.adapters.vda5050.jobs import UNKNOWN_LOAD
from dispatch.adapters.vda5050.master import MasterControl
from dispatch.adapters.vda5050.pilot import Pilot
from dispatch.adapters.vda5050.troubles import Cause, Trouble
from dispatch.alarms import SteeringAlarm
from dispatch.fleet.rules.devices import Heartbeat
from dispatch.fleet.steering import VehicleView

BLOCKED_S, QUEUED_S = 15, 600  # A vehicle that has had no plan for so long raises an alarm.
SHOWN_NODES = 300


def heartbeats(master: MasterControl, now: float, unix_now: float) -> dict[str, Heartbeat]:
    """One whose connection broke keeps the time at which it was last online, since it may be back in a moment."""
    beats = {}
    for code, pilot in master.pilots.items():
        contact, jobs, position, trouble = pilot.contact, pilot.jobs, pilot.whereabouts.position, pilot.trouble
        if not (state := contact.state):
            continue
        age_s = (
            0
            if contact.is_online
            else now - contact.online_at + contact.is_known_offline * master.setup.offline_after_s
        )
        is_sensed = jobs.senses_loads and state.loads is not None
        holding = jobs.holding if jobs.current else None
        if not jobs.current and is_sensed and state.loads:
            holding = master.setup.loads.get(code) or jobs.holding or state.loads[0] or UNKNOWN_LOAD
        is_resting = len(pilot.vehicle.visits) == 1 and not (jobs.current or pilot.order or trouble)
        beats[code] = Heartbeat(
            at=unix_now - age_s,
            holding=None if holding == UNKNOWN_LOAD and jobs.current else holding,
            working_on=jobs.current.msg_id if jobs.current else None,
            x=position.x if position else None,
            y=position.y if position else None,
            battery=state.battery,
            fault=trouble.text if trouble else "",
            is_full_account=bool(jobs.current or is_sensed),
            tells_its_command=True,
            node=master.traffic.roads.codes[pilot.vehicle.visits[0].node] if is_resting else None,
            charging=state.charging,
            is_excused=contact.is_online and not (trouble or pilot.is_stalled),
            fault_phrase=trouble.phrase if trouble else None,
        )
    return beats


def views(master: MasterControl) -> dict[str, VehicleView]:
    shown, codes = {code: _view(master, pilot) for code, pilot in master.pilots.items()}, master.traffic.roads.codes
    for stranger in master.strangers.values():
        vehicle = master.traffic.vehicles[stranger.name]
        ground = [codes[node] for node in (*(visit.node for visit in vehicle.visits), *vehicle.ground)]
        shown[stranger.name] = VehicleView(
            [], 0, ground, [], "", False, None, stranger.malformed, stranger.malformed_because
        )
    return shown


def _view(master: MasterControl, pilot: Pilot) -> VehicleView:
    traffic, vehicle, codes = master.traffic, pilot.vehicle, master.traffic.roads.codes
    obstruction = traffic.obstructions.get(pilot.code)
    ahead = traffic.waits_for(vehicle) if vehicle.held == 1 else None
    trouble = pilot.trouble or (Trouble(Cause.STALLED) if pilot.is_stalled else None)
    return VehicleView(
        route=[codes[visit.node] for visit in vehicle.visits[:SHOWN_NODES]],
        held=vehicle.held,
        ground=[codes[node] for node in vehicle.ground],
        waits_for=list(obstruction.vehicles) if obstruction else [ahead.code] if ahead else [],
        waits_at=obstruction.place if obstruction else codes[vehicle.visits[1].node] if ahead else "",
        is_obstructed=bool(obstruction and not obstruction.is_queue),
        trouble=trouble.phrase if trouble else None,
        malformed=pilot.contact.malformed,
        malformed_because=pilot.contact.malformed_because,
    )


def standing_alarms(master: MasterControl, now: float) -> Iterator[SteeringAlarm]:
    """One alarm for each place that is blocked, however many vehicles wait there."""
    waiting: dict[str, list[str]] = {}
    for code, one in sorted(master.traffic.obstructions.items()):
        if now - one.since >= (QUEUED_S if one.is_queue else BLOCKED_S) and not master.pilots[code].vehicle.frozen:
            waiting.setdefault(one.place, []).append(code)
    for place, codes in waiting.items():
        in_the_way = {other for code in codes for other in master.traffic.obstructions[code].vehicles}
        yield alarms.traffic_blocked(codes, sorted(in_the_way), place)
    for code, pilot in master.pilots.items():
        if pilot.contact.is_unreadable and not pilot.contact.is_online:
            yield alarms.vehicle_unreadable(code, pilot.contact.malformed_because)
