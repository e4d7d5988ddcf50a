"""The barcodes that stand in for the station page's buttons, and the labels of a wall's slots."""

from base64 import b64encode
from typing import NamedTuple

from barcode import Code128
from django.utils.translation import gettext as _

SIZE_IN_MM = {"module_width": 0.3, "module_height": 12, "quiet_zone": 4, "write_text": False}


class Label(NamedTuple):
    code: str
    title: str

    @property
    def drawing(self) -> str:
        return b64encode(Code128(self.code).render(SIZE_IN_MM)).decode()


def sheet(slots: int) -> dict[str, list[Label]]:
    commands = {
        "SIGN-ON": _("Sign on"),
        "BREAK": _("Take a break"),
        "SIGN-OFF": _("Sign off"),
        "OK": _("OK"),
        "BACK": _("Back"),
        "SHORT": _("Report a shortage"),
        "FULL": _("It is full"),
        "QTY": _("More or fewer have come"),
        "FOUND": _("Something else is in it"),
        "MISSING": _("The container is not here"),
    }
    return {
        _("Commands"): [Label(f"CMD-{name}", title) for name, title in commands.items()],
        _("Digits of a quantity"): [Label(f"CMD-{digit}", str(digit)) for digit in range(10)],
        _("Slots of the wall"): [Label(f"SLOT-{slot}", str(slot)) for slot in range(1, slots + 1)],
    }
