"""The sentences of a forecast. They are stored with it, and translated when they are read."""

from django.utils.translation import gettext_noop

# What limits the work, by kind.
LIMITS = {
    "vehicles": gettext_noop("The vehicles, which are busy %(percent)d%% of the time."),
    "station": gettext_noop("Station %(code)s, whose picker is busy %(percent)d%% of the time."),
    "station_room": gettext_noop("The room at station %(code)s, which is taken %(percent)d%% of the time."),
    "lift": gettext_noop("Lift %(code)s, which is busy %(percent)d%% of the time."),
    "conveyor": gettext_noop("Conveyor %(code)s, which is full %(percent)d%% of the time."),
    "travel": gettext_noop("The time that the moves themselves take. No device or station is busy throughout."),
    "release": gettext_noop("The release time of its orders."),
    "stock": gettext_noop("Stock: there is too little of %(code)s."),
    "hold": gettext_noop("Orders are on hold."),
    "no_picker": gettext_noop("No picker is at work at %(code)s."),
    "device_down": gettext_noop("%(code)s is out of service, and no other device can do its work."),
    "stuck": gettext_noop("Work waits for a person. The page of waiting work says why."),
}

TOO_LONG = gettext_noop("It was stopped after %(seconds)d s.")
TOO_LARGE = gettext_noop("It needed more than %(megabytes)d MB of memory.")
CRASHED = gettext_noop("Its process failed or was killed. The log has the cause.")
INTERRUPTED = gettext_noop("Berthline stopped each time that this forecast ran.")
REFUSED = gettext_noop("The what-if does not fit the site: %(cause)s")
