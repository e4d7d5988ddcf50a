"""The demo's warehouse: racks of groceries and three stations below, and double-deep pallets of water upstairs."""

from itertools import product
from typing import Any

WIDTH, DEPTH = 30, 16
GOODS = [
    f"{name}-{size}"
    for name in ("TEA", "COFFEE", "RICE", "NOODLES", "HONEY", "OIL", "SALT", "COCOA", "OATS", "SOAP")
    for size in ("S", "M", "L")
]
PALLET_STOCK = [{"sku": "WATER", "qty": 48}]
ENTRY, EXITS = "IN-1", ["OUT-1", "OUT-2"]
VEHICLE = {"type": "agv", "controller": "demo", "speed": 3, "handling_s": 0.5}
STEERED_VEHICLE = VEHICLE | {"controller": "broker", "manufacturer": "Berthline", "radius": 0.34}


def sample_site(controller_url: str, controller_token: str, broker: dict[str, str]) -> dict[str, Any]:
    lanes = {(x, y): f"W{x}-{y}" for x, y in product(range(WIDTH), range(DEPTH)) if _is_lane(x, y)}
    locations = [_place(code, "waypoint", *cell) for cell, code in lanes.items()]
    paths = [
        {"from": code, "to": lanes[beside]}
        for (x, y), code in lanes.items()
        for beside in ((x + 1, y), (x, y + 1))
        if beside in lanes
    ]

    def beside_lane(code: str, kind: str, x: int, y: int, lane: tuple[int, int], **more: Any) -> str:
        locations.append(_place(code, kind, x, y, **more))
        paths.append({"from": code, "to": lanes[lane]})
        return code

    slots = [
        beside_lane(f"{row}{x:02}", "storage", x, y, (x, lane_y))
        for row, (y, lane_y) in zip(
            "ABCDEFGH", [(y + side, y + 3 * side - 1) for y in (3, 6, 9, 12) for side in (0, 1)], strict=True
        )
        for x in range(WIDTH)
        if 4 < x < 26 and x != 15
    ]
    stations = [beside_lane(f"PICK-{n}", "station", 1, 4 * n, (4, 4 * n), capacity=3) for n in (1, 2, 3)]
    beside_lane(ENTRY, "entry", 29, 4, (26, 4), capacity=2)
    beside_lane("INFEED", "transfer", 28, 8, (26, 8))
    locations += [_place(code, "exit", 32, y, capacity=3) for code, y in zip(EXITS, (8, 12), strict=True)]
    beside_lane("LIFT-0", "transfer", 26, 0, (26, 2))
    beside_lane("CHARGER", "charger", 5, 0, (5, 2), capacity=2)
    pallet_slots = _add_upper_level(locations, paths)
    parking = [beside_lane(f"PARK-{n}", "parking", 8 + 2 * n, 1, (8 + 2 * n, 2)) for n in range(1, 7)]

    handheld = {"type": "handheld", "controller": "demo", "handling_s": 1.5}
    racks = [slot for position, slot in enumerate(slots) if position % 5 in (0, 1, 3)]
    return {
        "settings": {"default_exit": EXITS[0]},
        "locations": locations,
        "paths": paths,
        "controllers": [
            {"code": "demo", "url": controller_url, "token": controller_token},
            {"code": "broker"} | broker,
        ],
        "devices": [{"code": f"AGV-{n}", "location": place} | STEERED_VEHICLE for n, place in enumerate(parking, 1)]
        + [{"code": f"PDA-{n}", "serves": [station]} | handheld for n, station in enumerate(stations, 1)]
        + [
            {"code": "SHUTTLE", "location": "U20"} | VEHICLE,
            {"code": "LIFT", "type": "lift", "controller": "demo", "serves": ["LIFT-0", "LIFT-1"], "speed": 2},
            {"code": "BELT", "type": "conveyor", "controller": "demo", "serves": ["INFEED", *EXITS], "capacity": 3},
        ],
        "containers": [
            {"code": f"RACK-{n:02}", "location": slot, "stock": _rack_stock(n)} for n, slot in enumerate(racks, 1)
        ]
        + [
            {"code": f"PALLET-{n}", "location": slot, "stock": _pallet_stock(n)}
            for n, slot in enumerate(pallet_slots[:14], 1)
        ],
    }


def _add_upper_level(locations: list[dict[str, Any]], paths: list[dict[str, str]]) -> list[str]:
    """One aisle from the lift, with double-deep slots on both sides. Returns the slots, each rear before its front."""
    locations.append(_place("LIFT-1", "transfer", 26, 0, level=1))
    slots, before = [], "LIFT-1"
    for x in range(25, 18, -1):
        locations.append(_place(f"U{x}", "waypoint", x, 0, level=1))
        paths.append({"from": before, "to": f"U{x}"})
        before = f"U{x}"
        for side, y in (("N", -1), ("S", 1)) if x < 24 else ():
            front, rear = f"{side}{x}-FRONT", f"{side}{x}-REAR"
            locations += [
                _place(front, "storage", x, y, level=1),
                _place(rear, "storage", x, 2 * y, level=1, behind=front),
            ]
            paths += [{"from": f"U{x}", "to": front}, {"from": front, "to": rear}]
            slots += [rear, front]
    return slots


def _is_lane(x: int, y: int) -> bool:
    return 4 <= x <= 26 and 2 <= y <= 14 and (x in (4, 15, 26) or y % 3 == 2)


def _place(code: str, kind: str, x: int, y: int, **more: Any) -> dict[str, Any]:
    return {"code": code, "kind": kind, "x": x, "y": y} | more


def _rack_stock(number: int) -> list[dict[str, Any]]:
    goods = [GOODS[(7 * number + shelf) % len(GOODS)] for shelf in range(2)]
    return [{"sku": sku, "qty": 600, "received_at": f"2026-01-{1 + 11 * number % 28:02}T08:00:00Z"} for sku in goods]


def _pallet_stock(number: int) -> list[dict[str, Any]]:
    """Each rear pallet is older than the one in front, so the first orders need a dig-out."""
    return [item | {"received_at": f"2026-01-{number:02}T08:00:00Z"} for item in PALLET_STOCK]
