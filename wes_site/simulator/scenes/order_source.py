from typing import Any

from wes_site.simulator.scenes.base import Stage


class OrderSource:
    def add_to(self, site: dict[str, Any]) -> None:
        pass

    def run(self, stage: Stage) -> None:
        pass
