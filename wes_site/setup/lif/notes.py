"""What an import or an export tells of, each with the names of the things that it concerns."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

LOAD_SETS = _(
    "These allow only certain load sets, so they are closed to loaded vehicles. "
    "If every container of the site is of one of those sets, give its name as the load set."
)
ROTATION = _("These limit how a vehicle may turn at their ends. Routes are planned without that limit.")
REENTRY = _("No vehicle may return to automatic mode on these. Berthline does not check that.")
UNSENT_ACTIONS = _("These actions are not marked as required, so they are never sent.")
UNKNOWN_FIELDS = _("Berthline does not know these fields. They are not honoured.")
CURVE_MISSES = _("The curves of these edges do not begin and end at their nodes, so they are closed.")
LOOPS = _("These edges end at the node where they start. They are left out.")
PARALLEL = _("Several edges join these nodes for the same vehicles. Only the slowest, or else the first, is driven.")
NO_TYPE = _("These name no vehicle type, so they are closed to all.")
NO_TYPES_AT_ALL = _("The file names no vehicle types, so these layouts are open to all.")
ONE_WAY_HANDLING = _("Vehicles may only pick, or only drop, at these stations. Give them a kind other than storage.")
CHARGING_NODES = _("These nodes offer charging but belong to no station. To use one, make its kind a charger.")
RENAMED = _("These stations have the id of a node that is not theirs, so they get another code.")
LEVELS = _("These layouts give no number for their level, so they get the one shown.")
OTHER_TYPES = _("The file does not name these vehicle types. They keep their paths and rules.")
IN_USE = _("The file no longer has these locations, but they are in use. They stay, and nothing more is sent to them.")
NO_LONGER_STATIONS = _("The file has these as nodes, but no longer as stations. They keep their kind.")
PATHS_KEPT = _("These paths are not in the file. They stay, and are open to its vehicles.")
WITHOUT_PATH = _("No path will lead to these locations.")
VEHICLES = _("These vehicles are at a location that moves or loses its paths. Check where they really are.")

LENGTHS = _("LIF cannot give the length of a path. These are written without theirs.")
STATION_RULES = _("LIF has rules for nodes, but not for stations. These are written without theirs.")
NO_PATHS = _("The site has no paths, so these layouts have no edges.")


class Note(NamedTuple):
    text: Any
    names: list[str]


class Notes:
    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}

    def add(self, text: Any, *names: str) -> None:
        if names:
            self._names.setdefault(str(text), {}).update(dict.fromkeys(names))

    def all(self) -> list[Note]:
        return [Note(text, list(names)) for text, names in self._names.items()]


def arrow(start: str, end: str, one_way: bool = True) -> str:
    return f"{start} {'→' if one_way else '↔'} {end}"
