"""A station for the demo's visitor to work. It gets its share of the orders while somebody is signed on."""

from typing import Any

from wes_site.simulator import sample
from wes_site.simulator.scenes.base import Stage

STATION, HANDHELD = "HAND-1", "MY-PDA"
SIZES = {"S": "250 g", "M": "500 g", "L": "1 kg"}


class HandStationScene:
    def add_to(self, site: dict[str, Any]) -> None:
        wall = {"capacity": 3, "slots": 4, "needs_totes": True}
        site["locations"].append({"code": STATION, "kind": "station", "x": 1, "y": 14} | wall)
        site["paths"].append({"from": STATION, "to": "W4-14"})
        site["devices"].append({"code": HANDHELD, "type": "handheld", "serves": [STATION], "handling_s": 120})
        site["skus"] = [*site.get("skus", []), *map(_product, sample.GOODS), {"sku": "WATER", "name": "Water"}]
        for container in site["containers"]:
            for shelf, lot in enumerate(container.get("stock", []) if container["code"].startswith("RACK") else [], 1):
                lot["compartment"] = f"A{shelf}"

    def run(self, stage: Stage) -> None:
        """The simulated controller must not speak for a handheld that is worked from the page."""
        with stage.controller.lock:
            del stage.controller.floor.machines[HANDHELD]


def _product(sku: str) -> dict[str, Any]:
    """Its barcode is its SKU, so that a visitor without a scanner can type it."""
    name, _dash, size = sku.partition("-")
    return {"sku": sku, "name": f"{name.capitalize()}, {SIZES[size]}", "unit": "pack", "barcodes": [sku]}
