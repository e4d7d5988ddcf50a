"""The ready-made groups. Each may do all that the one before it may."""

from django.utils.translation import gettext_lazy as _

SEE_THE_FLOOR = "dispatch.view_task"
# Whoever may make a token may do anything through the API, so nothing is worth hiding from them.
ADMINISTER = "core.add_token"

VIEWER, OPERATOR, SUPERVISOR, ADMINISTRATOR = GROUPS = ("viewer", "operator", "supervisor", "administrator")
DESCRIPTIONS = {
    VIEWER: _("Viewer: sees the floor and its records, and changes nothing."),
    OPERATOR: _("Operator: also picks on the handheld page, runs the delivery board and acknowledges alarms."),
    SUPERVISOR: _("Supervisor: also steers all work, sets up the site and reads the log of changes."),
    ADMINISTRATOR: _("Administrator: also manages users, groups, API tokens, webhooks and the carrier gateway."),
}

_FLOOR_APPS = {"core", "events", "warehouse", "dispatch", "outbound", "polling", "ordersync"}
_OPERATING = {"dispatch.change_step", "events.change_alarm", "outbound.run_delivery"}
_ACCESS = {"auth.user", "auth.group", "axes.accessattempt", "core.token", "core.readygroup"}
_INNER_WORKINGS = {"core.pulse", "events.sendingshift", "ordersync.page", "polling.queueentry", "polling.slotlease"}
# A webhook reads every event as a token does, and the gateway's address decides who is sent its credentials.
_SET_BY_ADMINISTRATORS = {"events.subscription", "polling.pollingsettings"}


def lowest_group(app: str, model: str, codename: str) -> str | None:
    """A rule and not a list, so that a new model is covered."""
    label = f"{app}.{model}"
    if label in _ACCESS | _INNER_WORKINGS:
        return ADMINISTRATOR
    if app not in _FLOOR_APPS:
        return None
    if codename == f"view_{model}":
        return SUPERVISOR if label == "core.auditentry" else VIEWER
    if f"{app}.{codename}" in _OPERATING:
        return OPERATOR
    return ADMINISTRATOR if label in _SET_BY_ADMINISTRATORS else SUPERVISOR
