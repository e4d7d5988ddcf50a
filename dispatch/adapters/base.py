from typing import Any, NamedTuple, Protocol


class Address(NamedTuple):
    controller: str
    url: str
    token: str


class Courier(Protocol):
    """Carries commands to controllers. The engine repeats whatever is not acknowledged, so a courier never retries."""

    def send(self, address: Address, messages: list[dict[str, Any]], timeout_s: float) -> None:
        """Returns at once."""

    def acknowledged(self) -> list[int]:
        """The msg_ids acknowledged since the last call."""
