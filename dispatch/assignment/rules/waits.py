"""Why a step cannot start."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    SITE_PAUSED = "site_paused"
    SUSPENDED = "suspended"
    TASK_HELD = "task_held"
    HELD = "held"
    DISABLED = "disabled"
    BLOCKED = "blocked"
    WAY_BLOCKED = "way_blocked"
    FRONT_OCCUPIED = "front_occupied"
    REAR_IN_USE = "rear_in_use"
    BEING_MOVED_ASIDE = "being_moved_aside"
    WRONG_TYPE = "wrong_type"
    NO_DEVICE_FOR_TYPE = "no_device_for_type"
    FULL = "full"
    NO_SLOT = "no_slot"
    NO_WAY = "no_way"
    NO_WAY_TO_STORAGE = "no_way_to_storage"
    NO_VEHICLE_REACHES = "no_vehicle_reaches"
    NO_VEHICLE = "no_vehicle"
    NO_HANDHELD = "no_handheld"
    QUEUED = "queued"
    ALL_BUSY = "all_busy"
    OFFLINE = "offline"
    FAULTED = "faulted"
    LOW_BATTERY = "low_battery"
    DEVICE_HELD = "device_held"
    DEVICE_TIED_UP = "device_tied_up"
    RESTING = "resting"
    NO_PICKER = "no_picker"
    UNDER_RACK = "under_rack"


class Wait(NamedTuple):
    cause: Cause
    subject: str = ""  # The code of the device, location or container to look at.
