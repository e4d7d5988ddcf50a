from django.utils.translation import gettext_lazy as _

from dispatch.fleet.serializers import DeviceInput
from dispatch.models import Controller, Device, DeviceType
from warehouse.models import Location
from wes_site.setup.spreadsheets.columns import CONTAINER_TYPES, Column, Holds
from wes_site.setup.spreadsheets.configuration import Configuration


class Devices(Configuration):
    name, title, heading = "devices", _("Devices"), _("Import devices")
    about = _(
        "A row for each vehicle, lift, conveyor or handheld. Add their controllers first. "
        "A known device changes only in the columns that the file has."
    )
    model, lists, shape = Device, [Device], DeviceInput
    columns = [
        Column("code", _("code"), Holds.TEXT, "AGV-1", required=True, also=["device", "device code"]),
        Column("type", _("type"), Holds.CHOICE, "agv", choices=DeviceType.choices, also=["kind", "device type"]),
        Column(
            "controller",
            _("controller"),
            Holds.TEXT,
            "wcs",
            _("Only a handheld that is worked from its page needs none."),
            refers_to=Controller,
        ),
        Column("location", _("starts at"), Holds.TEXT, "PARK-1", refers_to=Location),
        Column("zone", _("zone"), Holds.TEXT, "cold"),
        Column(
            "serves",
            _("serves"),
            Holds.CODES,
            "ST-1; ST-2",
            _("The stations of a handheld, or the stops of a lift or conveyor in their order."),
            refers_to=Location,
        ),
        Column("capacity", _("capacity"), Holds.WHOLE, "1", _("In containers. 1 unless given.")),
        Column("speed", _("speed (m/s)"), Holds.DECIMAL, "1.5"),
        Column("handling_s", _("handling time (s)"), Holds.DECIMAL, "8"),
        Column("vehicle_type", _("vehicle type"), Holds.TEXT, "", _("Needed only where the layout has several.")),
        Column("manufacturer", _("manufacturer"), Holds.TEXT, "", _("For a VDA 5050 vehicle, as in its MQTT topics.")),
        Column("serial_number", _("serial number"), Holds.TEXT, "", _("Left empty: the code.")),
        Column("vda_version", _("VDA 5050 version"), Holds.CHOICE, "2.1.0", choices=Device.VdaVersion.choices),
        Column("radius", _("radius (m)"), Holds.DECIMAL, "", _("Of the circle that holds the vehicle and its load.")),
        CONTAINER_TYPES,
    ]
