import threading
from typing import Any, NamedTuple, Protocol

import httpx

from wes_site.simulator.controller import SimulatedController


class Stage(NamedTuple):
    api: httpx.Client  # With a supervisor's token.
    controller: SimulatedController
    stopping: threading.Event


class Scene(Protocol):
    """One of the demo's stories."""

    def add_to(self, site: dict[str, Any]) -> None:
        """Extends the sample's site file."""

    def run(self, stage: Stage) -> None:
        """Plays in a thread of its own, until the demo stops."""
