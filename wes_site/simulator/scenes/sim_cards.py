from typing import Any

from wes_site.simulator.scenes.base import Stage


class SimCards:
    def add_to(self, site: dict[str, Any]) -> None:
        pass

    def run(self, stage: Stage) -> None:
        pass
