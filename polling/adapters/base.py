"""What polling needs of a carrier's gateway."""

from enum import Enum, auto
from typing import Protocol


class Fault(Enum):
    ABOUT_CARD = auto()  # The gateway works, but refused this call or gave an answer that makes no sense.
    UNCLEAR = auto()  # It may be this card or the gateway. Other cards will tell.
    BUSY = auto()
    DOWN = auto()


class GatewayError(Exception):
    """Its text is logged and shown, so it never holds the address or the credentials."""

    def __init__(self, text: str, fault: Fault, in_doubt: bool = False, wait_s: float = 0) -> None:
        super().__init__(text)
        self.fault, self.wait_s = fault, wait_s
        self.in_doubt = in_doubt  # The gateway may have done what was asked all the same.


class Gateway(Protocol):
    """One connection, for one call at a time. A call gives its answer within the time limit or raises GatewayError."""

    async def status(self, iccid: str) -> int: ...

    async def is_verified(self, iccid: str) -> bool: ...

    async def used_mb(self, iccid: str) -> float: ...

    async def switch(self, iccid: str, status: int) -> None: ...

    async def aclose(self) -> None: ...
