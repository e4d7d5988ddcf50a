from datetime import timedelta
from itertools import product
from random import Random
from typing import Any

from wes_core import clock

SHIFT_S = 300
SKUS = "PQR"
LINES = {"101": "branch", "102": "branch", "103": "branch", "104": "branch", "901": "atm"}
DOCK, ENTRY = "DOCK", "IN"
_ON_EACH_LEVEL = [
    ("LIFT", "transfer", 0),
    ("WEST", "waypoint", 3),
    ("EAST", "waypoint", 7),
    ("PARK", "parking", 8),
    ("CHARGER", "charger", 9),
]

Record = dict[str, Any]


def make_site(random: Random) -> Record:
    """Double-deep racks on both levels, one lift, a conveyor to two exits, a third exit, and a bay for carts."""
    slots = []
    for level, x in product((0, 1), (2, 4, 6)):
        front = _place(f"F{level}{x}", "storage", x, 1, level)
        rear = _place(f"R{level}{x}", "storage", x, 2, level, behind=front["code"])
        slots += [front, rear, _place(f"S{level}{x}", "storage", x, -1, level)]
    vault = [_place(f"V{line}", "storage", n, -3) for n, line in enumerate(LINES)]
    locations = [
        *slots,
        *vault,
        *(_place(f"{name}{level}", kind, x, 0, level) for level in (0, 1) for name, kind, x in _ON_EACH_LEVEL),
        *(_place(f"ST{n}", "station", 10, 2 * n, capacity=n, **_station(random)) for n in (1, 2)),
        *(_place(f"OUT{n}", "exit", 14 + n, 0, level=-1, capacity=2) for n in (1, 2)),
        _place("INFEED", "transfer", 12, 0),
        # Vehicles reach it and it never fills, so a container can come back from it.
        _place(DOCK, "exit", 12, 2, capacity=100),
        _place(ENTRY, "entry", 0, -4, capacity=2),
        *(_place(f"BERTH{n}", "berth", 8 + n, -4, sort_no=n) for n in range(random.randint(1, 2))),
        *(_place(f"LANE{n}", "waiting", 7 - n, -4, sort_no=n) for n in range(random.randint(0, 2))),
    ]
    return {
        "settings": {"step_timeout_s": 40, "sweep_interval_s": 10, "default_exit": "OUT2"},
        "locations": locations,
        "paths": _paths(locations) if random.random() < 0.5 else [],
        "controllers": [{"code": "wcs", "url": "http://simulator"}],
        "devices": [
            *(_device(f"V{n}", "agv", location=f"PARK{n % 2}") for n in range(random.randint(2, 5))),
            _device("LIFT", "lift", serves=["LIFT0", "LIFT1"]),
            _device("BELT", "conveyor", serves=["INFEED", "OUT1", "OUT2"], capacity=2),
            *(_device(f"H{n}", "handheld", serves=[f"ST{n}"]) for n in (1, 2)),
        ],
        "containers": [
            *(_container(f"C{n}", slot, 1 + n % 2, random) for n, slot in enumerate(random.sample(slots, 10))),
            *(_container(f"CART{line}", slot, 1, random) for line, slot in zip(LINES, vault, strict=True)),
        ],
        "lines": [{"line_no": line, "line_type": kind, "handcart": f"CART{line}"} for line, kind in LINES.items()],
        "AutoOutboundTask": {"Enable": True, "CheckIntervalSeconds": 20, "TargetAddresses": {"A0": ["OUT1", "OUT2"]}},
    }


def _place(code: str, kind: str, x: float, y: float, level: int = 0, **more: Any) -> Record:
    names = {"zone": f"L{level}", "roadway": f"A{level}"}
    return {"code": code, "kind": kind, "x": x, "y": y, "level": level} | names | more


def _station(random: Random) -> Record:
    return {"slots": random.randint(1, 3)} | {name: random.random() < 0.5 for name in ("keeps_vehicle", "put_commands")}


def _device(code: str, kind: str, **more: Any) -> Record:
    return {"code": code, "type": kind, "controller": "wcs", "speed": 2, "handling_s": 1} | more


def _container(code: str, slot: Record, skus: int, random: Random) -> Record:
    stock: list[Record] = [{"sku": sku, "qty": 6} for sku in random.sample(SKUS, skus)]
    for lot in stock:
        if random.random() < 0.25:
            lot["outbound_at"] = (clock.now() + timedelta(seconds=random.randint(0, SHIFT_S))).isoformat()
    return {"code": code, "location": slot["code"], "stock": stock}


def _paths(locations: list[Record]) -> list[Record]:
    """On each level, everything hangs on the nearer of two waypoints."""

    def neighbour(place: Record) -> str:
        is_west = place["x"] < 5 or place["code"].startswith("EAST")
        return place.get("behind") or f"{'WEST' if is_west else 'EAST'}{place['level']}"

    driven = [place for place in locations if place["level"] >= 0 and not place["code"].startswith("WEST")]
    return [{"from": place["code"], "to": neighbour(place)} for place in driven]
