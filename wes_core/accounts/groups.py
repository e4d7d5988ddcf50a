"""The ready-made groups. Each may do all that the one before it may."""

from collections.abc import Collection

from django.conf import settings
from django.utils.translation import gettext_lazy as _

SEE_THE_FLOOR = settings.FLOOR_PERMISSION
# Whoever may make a token may do anything through the API, so nothing is worth hiding from them.
ADMINISTER = "core.add_token"

VIEWER, OPERATOR, SUPERVISOR, ADMINISTRATOR = GROUPS = ("viewer", "operator", "supervisor", "administrator")
DESCRIPTIONS = {
    VIEWER: _("Viewer: sees the floor and its records, and changes nothing."),
    OPERATOR: _("Operator: also picks on the handheld page, runs the delivery board and acknowledges alarms."),
    SUPERVISOR: _("Supervisor: also steers all work, sets up the site and reads the log of changes."),
    ADMINISTRATOR: _("Administrator: also manages users, groups, API tokens, webhooks and the carrier gateway."),
}

_ACCESS = {"auth.user", "auth.group", "axes.accessattempt"}
_apps: set[str] = set()
_exceptions: dict[str, str] = {}
_hidden: set[str] = set()


def register(
    app: str, operating: Collection[str] = (), administered: Collection[str] = (), hidden: Collection[str] = ()
) -> None:
    """Lets viewers see an app's records and supervisors change them. Each app calls this in its `permissions` module.

    Operators also get the permissions in `operating`. Only administrators change the models in `administered`, and only
    they see those in `hidden`.
    """
    _apps.add(app)
    _exceptions.update({f"{app}.{codename}": OPERATOR for codename in operating})
    _exceptions.update({f"{app}.{model}": ADMINISTRATOR for model in administered})
    _hidden.update(f"{app}.{model}" for model in hidden)


def lowest_group(app: str, model: str, codename: str) -> str | None:
    """A rule and not a list, so that a new model is covered."""
    label = f"{app}.{model}"
    if label in _hidden or label in _ACCESS:
        return ADMINISTRATOR
    if app not in _apps:
        return None
    if codename == f"view_{model}":
        return SUPERVISOR if label == "core.auditentry" else VIEWER
    return _exceptions.get(f"{app}.{codename}") or _exceptions.get(label, SUPERVISOR)
