"""Why a device does not work, down to its controller or its SIM card."""

from django.utils.translation import gettext_lazy as _

from dispatch.assignment.rules.waits import Cause
from dispatch.fleet.rules.devices import DeviceState
from dispatch.models import DeviceHold
from dispatch.states import ACTIVE_STEP, Status
from polling import labels as card_labels
from polling.models import IotCard
from polling.rules.stops import ONLINE, STOPPED, Party, Reason
from wes_core.messages import translated
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.links import BUSY, ChainLink, ChainNode, cleared
from wes_site.dashboard.waiting.fixes.offers import AdminLink, Fix, Offer

FIX_FOR_REASON: dict[str, str] = {
    Reason.USED_UP: "raise-limit",
    Reason.EXPIRED: "extend-plan",
    Reason.UNVERIFIED: "check-card",
}
MOST_OFFERED = 6
GATEWAY = AdminLink(_("Open the gateway's settings"), "polling.pollingsettings")


def open_device(code: str) -> AdminLink:
    return AdminLink(_("Open the device"), "dispatch.device", code)


def fixes_for_breakdown(facts: Facts, code: str) -> list[Offer]:
    """A load on a device that stays down goes on only when a person has taken it off and said where it is."""
    fixes: list[Offer] = [
        Fix("place-load", task_id, load.code)
        if (task_id := facts.task_of.get(load.code))
        else Fix("locate-container", load.code, load.code)
        for load in facts.loads_on[code][:MOST_OFFERED]
    ]
    if code in facts.steered and facts.why_unfit(code) == Cause.OFFLINE:
        fixes.insert(0, Fix("locate-vehicle", code, code))
    return [*fixes, open_device(code)]


def device(facts: Facts, node: ChainNode) -> ChainLink:
    if not (state := facts.devices.get(node.code)):
        return cleared(node)
    cause = facts.why_unfit(node.code)
    if cause == Cause.OFFLINE:
        return _offline(facts, node)
    if cause == Cause.FAULTED and (view := facts.steering.get(node.code)) and view.trouble:
        template, values = _("%(code)s is %(state)s. Clear that at the vehicle."), {"state": translated(view.trouble)}
        return ChainLink(node, cause, template, values, fixes=fixes_for_breakdown(facts, node.code))
    if cause == Cause.FAULTED:
        template = _("%(code)s reports a fault (%(fault)s). Clear it at the device.")
        return ChainLink(node, cause, template, {"fault": state.fault}, fixes=fixes_for_breakdown(facts, node.code))
    if cause == Cause.DEVICE_HELD:
        return _held(facts, node)
    for step in facts.steps_on[node.code]:
        task, load = facts.tasks.get(str(step.task)), facts.containers.get(step.container)
        is_in_hand = step.status in ACTIVE_STEP or (load and load.device_code == node.code)
        if task and task.status == Status.EXCEPTION and is_in_hand:
            template = _("%(code)s is tied up with %(load)s.")
            return ChainLink(
                node, Cause.DEVICE_TIED_UP, template, {"load": step.container}, ChainNode("task", str(step.task))
            )
    if cause == Cause.DEVICE_TIED_UP:
        return _tied_up(facts, node, state)
    if cause == Cause.LOW_BATTERY:
        return _low(facts, node, state)
    if cause == Cause.NO_PICKER:
        template = _("Nobody is signed on with %(code)s, or its picker is on a break.")
        return ChainLink(node, cause, template, fixes=[open_device(node.code)])
    if cause == Cause.UNDER_RACK and state.kept_for:
        template, rack = _("%(code)s waits under %(load)s."), ChainNode("container", state.kept_for)
        return ChainLink(node, cause, template, {"load": state.kept_for}, rack)
    if cause == Cause.RESTING:
        return ChainLink(
            node, cause, _("%(code)s has just given up a step, and is back in a few seconds."), clears_itself=True
        )
    return ChainLink(node, "working", _("%(code)s has other work first."), then=BUSY)


def _offline(facts: Facts, node: ChainNode) -> ChainLink:
    template, sim = _("%(code)s is offline."), facts.card_in.get(node.code)
    if sim and sim.network_status == STOPPED:
        return ChainLink(node, Cause.OFFLINE, template, then=ChainNode("card", sim.iccid))
    if (code := facts.controller_of.get(node.code)) in facts.silent_controllers:
        return ChainLink(node, Cause.OFFLINE, template, then=ChainNode("controller", str(code)))
    template = _("%(code)s is offline. Check its power and its network.")
    return ChainLink(node, Cause.OFFLINE, template, fixes=fixes_for_breakdown(facts, node.code))


def _held(facts: Facts, node: ChainNode) -> ChainLink:
    holds, template = facts.holds[node.code], _("%(code)s gets no work: %(hold)s")
    if pause := next((one for one in holds if one.source == DeviceHold.PAUSE), None):
        return ChainLink(node, Cause.DEVICE_HELD, template, {"hold": pause}, fixes=[Fix("resume-device", node.code)])
    if sim := facts.card_in.get(node.code):
        template = _("%(code)s gets no work, because of its SIM card.")
        return ChainLink(node, Cause.DEVICE_HELD, template, then=ChainNode("card", sim.iccid))
    if not holds:
        return cleared(node)
    return ChainLink(node, Cause.DEVICE_HELD, template, {"hold": holds[0]}, fixes=[open_device(node.code)])


def _tied_up(facts: Facts, node: ChainNode, state: DeviceState) -> ChainLink:
    if state.holding and not state.unaccounted:
        template, load = _("%(code)s must first set down %(load)s."), ChainNode("container", state.holding)
        return ChainLink(node, Cause.DEVICE_TIED_UP, template, {"load": state.holding}, load)
    template = _("%(code)s owes an answer, or reports a load or a command that the records do not have. Look at it.")
    return ChainLink(node, Cause.DEVICE_TIED_UP, template, fixes=fixes_for_disagreement(facts, node.code))


def fixes_for_disagreement(facts: Facts, code: str) -> list[Offer]:
    fixes: list[Offer] = [Fix("free-device", code)] if code in facts.on_idle_moves else []
    fixes += [Fix("settle-task", step.task) for step in facts.steps_on[code][:1]]
    if (state := facts.devices.get(code)) and state.holding:
        fixes.append(Fix("locate-container", state.holding, state.holding))
    return [*fixes, open_device(code)]


def _low(facts: Facts, node: ChainNode, state: DeviceState) -> ChainLink:
    values = {"battery": state.battery or 0}
    if any(not state.location or facts.floor.reaches(state.location, one.code) for one in facts.floor.chargers):
        template = _("The battery of %(code)s is at %(battery)d%%. It works again when it has charged.")
        return ChainLink(node, Cause.LOW_BATTERY, template, values, clears_itself=True)
    template = _("The battery of %(code)s is at %(battery)d%%, and it can reach no charger.")
    return ChainLink(
        node, Cause.LOW_BATTERY, template, values, fixes=[AdminLink(_("Open the locations"), "warehouse.location")]
    )


def controller(facts: Facts, node: ChainNode) -> ChainLink:
    if node.code in facts.silent_controllers:
        template = _("Every device of the controller %(code)s is offline. Check the controller and its network.")
    else:
        template = _("The controller %(code)s does not acknowledge commands. Check its address and its network.")
    fixes = [AdminLink(_("Open the controller"), "dispatch.controller", node.code)]
    return ChainLink(node, "controller_silent", template, fixes=fixes)


def card(facts: Facts, node: ChainNode) -> ChainLink:
    if not (sim := facts.cards.get(node.code)):
        return cleared(node)
    values = {"device": str(sim.device_id)}
    if sim.wanted_status == ONLINE and sim.failed_attempts:
        template = _("SIM card %(code)s of %(device)s is to be resumed, but the carrier's gateway fails to do it.")
        return ChainLink(node, "card_switch_failed", template, values, fixes=[GATEWAY])
    if sim.wanted_status == ONLINE:
        return ChainLink(
            node, "card_resuming", _("SIM card %(code)s of %(device)s is being resumed."), values, clears_itself=True
        )
    values |= {
        "why": translated(card_labels.why_stopped(sim.stopped_by or sim.wanted_by or Party.UNKNOWN, sim.stop_reasons)),
        "used": f"{sim.used_mb:.10g}",
        "limit": f"{sim.data_limit_mb or 0:.10g}",
    }
    if sim.network_status == ONLINE:
        template = _("SIM card %(code)s of %(device)s is about to be stopped: %(why)s.")
    elif sim.stopped_by == Party.RULE and sim.stop_reasons == [Reason.USED_UP]:
        template = _(
            "SIM card %(code)s of %(device)s was stopped at its data limit: %(used)s of %(limit)s MB are used."
        )
    else:
        template = _("SIM card %(code)s of %(device)s is stopped: %(why)s.")
    return ChainLink(node, "card_stopped", template, values, fixes=fixes_for_card(sim))


def fixes_for_card(sim: IotCard) -> list[Offer]:
    fixes: list[Offer] = [Fix(FIX_FOR_REASON[reason], sim.iccid) for reason in sim.stop_reasons]
    is_off = STOPPED in (sim.network_status, sim.wanted_status)
    rule_resumes = fixes and sim.polling_enabled and (sim.stopped_by or sim.wanted_by) == Party.RULE
    return [*fixes, Fix("resume-card", sim.iccid)] if is_off and not rule_resumes else fixes


def busy_vehicles(facts: Facts) -> ChainNode:
    """Dispatch also says "busy" of a long backlog that it has not looked at since the last vehicle stopped."""
    return ChainNode("device", facts.stopped_fleet[0]) if facts.stopped_fleet else BUSY


def fleet(facts: Facts, node: ChainNode) -> ChainLink:
    if node.aspect == "none":
        fixes = [AdminLink(_("Add a device"), "dispatch.device", adds=True)]
        return ChainLink(node, Cause.NO_VEHICLE, _("The site has no vehicle."), fixes=fixes)
    return ChainLink(
        node, Cause.ALL_BUSY, _("The devices are busy. Work goes out by priority, then age."), clears_itself=True
    )
