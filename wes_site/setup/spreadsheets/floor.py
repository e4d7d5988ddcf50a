"""Locations and paths."""

from django.utils.translation import gettext_lazy as _

from warehouse.models import Kind, Location, Path
from warehouse.serializers import LocationInput, PathInput
from wes_site.setup.spreadsheets.base import ImportPreview, RowChange
from wes_site.setup.spreadsheets.columns import CONTAINER_TYPES, Column, Holds
from wes_site.setup.spreadsheets.configuration import Configuration
from wes_site.setup.spreadsheets.reading import ParsedRows


class Locations(Configuration):
    name, title, heading = "locations", _("Locations"), _("Import locations")
    about = _(
        "A row for each location. A new one needs its kind, x and y. "
        "A known one changes only in the columns that the file has."
    )
    model, lists, shape = Location, [Location], LocationInput
    columns = [
        Column("code", _("code"), Holds.TEXT, "A-01-02", required=True, also=["location", "location code"]),
        Column("kind", _("kind"), Holds.CHOICE, "storage", choices=Kind.choices, also=["type"]),
        Column("x", _("x (m)"), Holds.DECIMAL, "12.5"),
        Column("y", _("y (m)"), Holds.DECIMAL, "4"),
        Column("level", _("level"), Holds.WHOLE, "0", _("The storey, not a shelf's height. 0 unless given.")),
        Column("capacity", _("capacity"), Holds.WHOLE, "1", _("In containers. 1 unless given.")),
        Column("zone", _("zone"), Holds.TEXT, "cold"),
        Column("roadway", _("roadway"), Holds.TEXT, "SC01", _("Exit rules go by it.")),
        Column(
            "behind",
            _("behind"),
            Holds.TEXT,
            "A-01-01",
            _("For the rear slot of a double-deep pair: the front slot."),
            refers_to=Location,
        ),
        Column("sort_no", _("sort number"), Holds.WHOLE, "0", _("The order of berths and waiting spots.")),
        Column("enabled", _("enabled"), Holds.FLAG, "1", _("1 for yes, 0 for no.")),
        Column("slots", _("wall slots"), Holds.WHOLE, "12", _("For a station. 12 unless given.")),
        Column("needs_totes", _("needs totes"), Holds.FLAG, "0", _("1 for yes, 0 for no.")),
        Column("keeps_vehicle", _("keeps the vehicle"), Holds.FLAG, "0", _("1 for yes, 0 for no.")),
        Column("put_commands", _("takes PUT commands"), Holds.FLAG, "0", _("1 for yes, 0 for no.")),
        Column("map_id", _("map"), Holds.TEXT, "hall-1", _("The id of the vehicles' map. Left empty: the level.")),
        Column(
            "theta", _("orientation (rad)"), Holds.DECIMAL, "1.57", _("How a vehicle stands here. Left empty: any way.")
        ),
        Column("height", _("height (m)"), Holds.DECIMAL, "2.4", _("At which a load is picked up and set down.")),
        Column(
            "nodes",
            _("served from"),
            Holds.CODES,
            "N-17",
            _("The locations at which a vehicle stands to serve this one. Left empty: itself."),
            refers_to=Location,
        ),
        CONTAINER_TYPES,
    ]


class Paths(Configuration):
    name, title, heading = "paths", _("Paths"), _("Import paths")
    about = _("A row for each path between two locations. Paths that the file leaves out are kept.")
    option = _("The file is the whole network: remove the paths that it leaves out")
    option_needs = ("add", "change", "delete")
    model, lists, shape = Path, [Path], PathInput
    columns = [
        Column("from", _("from"), Holds.TEXT, "A-01-01", required=True, refers_to=Location, also=["start"]),
        Column("to", _("to"), Holds.TEXT, "ST-1", required=True, refers_to=Location, also=["end"]),
        Column("one_way", _("one way"), Holds.FLAG, "0", _("1 for yes, 0 for no.")),
        Column("length", _("length (m)"), Holds.DECIMAL, "7.5", _("Left empty: the straight line.")),
    ]

    def plan(self, content: ParsedRows, replacing: bool, by: str) -> ImportPreview:
        stored = self.stored()
        named = {self.key(record.values) for record in content.rows if not record.causes}
        for start, end in named - stored.keys():  # A two-way path is the same path from either end.
            if (end, start) in stored and (end, start) not in named and not stored[end, start]["one_way"]:
                stored[start, end] = stored.pop((end, start)) | {"from": start, "to": end}
        plan = self.compare(content, stored)
        if not stored:
            plan.notes.append(str(_("These are the site's first paths. Vehicles will reach only what paths connect.")))
        network = {key: values for key, values in stored.items() if key in named or not replacing}
        gone = [RowChange(None, values, {}, removed=True) for key, values in stored.items() if key not in network]
        network |= {self.key(change.values): change.values for change in plan.changes}
        plan.changes, plan.removed = plan.changes + gone, len(gone)
        plan.sections = {self.name: [self.entry(values) for values in network.values()]}
        return plan
