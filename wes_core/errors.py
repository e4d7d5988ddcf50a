"""Why a service said no. The API, the admin and the commands each show these in their own way."""

from collections.abc import Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _


class Fault(NamedTuple):
    """What is wrong with one field of an input."""

    path: tuple[str | int, ...]  # Names, and positions in lists.
    value: str  # As it may be shown. Blank for a secret, or for one that is not simple.
    cause: str

    def under(self, name: str) -> str:
        return f"{name}{self.value and f' = {self.value}'}: {self.cause}" if name else self.cause

    def __str__(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return self.under("".join(steps).removeprefix("."))


def in_row(row: int, cause: object) -> str:
    return _("Row %(row)d: %(cause)s") % {"row": row, "cause": cause}


class Refusal(Exception):
    status = 400

    def __init__(self, code: str, detail: str, faults: Sequence[Fault] = ()) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.faults = faults  # What `detail` says, for a form that has its own names for the fields.


class BadInput(Refusal):
    status = 400


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class Gone(Refusal):
    status = 410


class TooLarge(Refusal):
    status = 413
