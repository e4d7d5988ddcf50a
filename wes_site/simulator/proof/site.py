from itertools import product
from random import Random
from typing import Any

SKUS = "PQR"
_ON_EACH_LEVEL = [("LIFT", "transfer", 0), ("PARK", "parking", 8), ("CHARGER", "charger", 9)]


def make_site(random: Random) -> dict[str, Any]:
    """Double-deep racks on both levels, one lift, and a conveyor that is the only way to the exits."""

    def place(code: str, kind: str, x: float, y: float, level: int = 0, **more: Any) -> dict[str, Any]:
        return {"code": code, "kind": kind, "x": x, "y": y, "level": level, "zone": f"L{level}"} | more

    def device(code: str, kind: str, **more: Any) -> dict[str, Any]:
        return {"code": code, "type": kind, "controller": "wcs", "speed": 2, "handling_s": 1} | more

    slots = []
    for level, x in product((0, 1), (2, 4, 6)):
        front = f"F{level}{x}"
        slots += [place(front, "storage", x, 1, level), place(f"R{level}{x}", "storage", x, 2, level, behind=front)]
        slots.append(place(f"S{level}{x}", "storage", x, -1, level))
    others = [
        *(place(f"{name}{level}", kind, x, 0, level) for level in (0, 1) for name, kind, x in _ON_EACH_LEVEL),
        *(place(f"ST{n}", "station", 10, 2 * n, capacity=n) for n in (1, 2)),
        *(place(f"OUT{n}", "exit", 14 + n, 0, level=-1, capacity=2) for n in (1, 2)),
        place("INFEED", "transfer", 12, 0),
    ]
    return {
        "settings": {"step_timeout_s": 40, "sweep_interval_s": 10},
        "locations": slots + others,
        "controllers": [{"code": "wcs", "url": "http://simulator"}],
        "devices": [
            *(device(f"V{n}", "agv", location=f"PARK{n % 2}") for n in range(random.randint(2, 5))),
            device("LIFT", "lift", serves=["LIFT0", "LIFT1"]),
            device("BELT", "conveyor", serves=["INFEED", "OUT1", "OUT2"], capacity=2),
            *(device(f"H{n}", "handheld", serves=[f"ST{n}"]) for n in (1, 2)),
        ],
        "containers": [
            {
                "code": f"C{n}",
                "location": slot["code"],
                "stock": [{"sku": sku, "qty": 6} for sku in random.sample(SKUS, 1 + n % 2)],
            }
            for n, slot in enumerate(random.sample(slots, 10))
        ],
    }
