"""The demo's warehouse: racks of groceries, three stations, pallets of water, six vehicles."""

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


def sample_site(controller_url: str, controller_token: str) -> dict[str, Any]:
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
    for code, y in zip(EXITS, (8, 12), strict=True):
        beside_lane(code, "exit", 29, y, (26, y), capacity=3)
    parking = [beside_lane(f"PARK-{n}", "parking", 8 + 2 * n, 1, (8 + 2 * n, 2)) for n in range(1, 7)]

    vehicle = {"type": "agv", "controller": "demo", "speed": 3, "handling_s": 0.5}
    handheld = {"type": "handheld", "controller": "demo", "handling_s": 1.5}
    racks = [slot for position, slot in enumerate(slots) if position % 5 in (0, 1, 3)]
    return {
        "settings": {"default_exit": EXITS[0]},
        "locations": locations,
        "paths": paths,
        "controllers": [{"code": "demo", "url": controller_url, "token": controller_token}],
        "devices": [{"code": f"AGV-{n}", "location": place} | vehicle for n, place in enumerate(parking, 1)]
        + [{"code": f"PDA-{n}", "serves": [station]} | handheld for n, station in enumerate(stations, 1)],
        "containers": [
            {"code": f"RACK-{n:02}", "location": slot, "stock": _rack_stock(n)} for n, slot in enumerate(racks[:-8], 1)
        ]
        + [{"code": f"PALLET-{n}", "location": slot, "stock": PALLET_STOCK} for n, slot in enumerate(racks[-8:], 1)],
    }


def _is_lane(x: int, y: int) -> bool:
    return 4 <= x <= 26 and 2 <= y <= 14 and (x in (4, 15, 26) or y % 3 == 2)


def _place(code: str, kind: str, x: int, y: int, **more: Any) -> dict[str, Any]:
    return {"code": code, "kind": kind, "x": x, "y": y} | more


def _rack_stock(number: int) -> list[dict[str, Any]]:
    goods = [GOODS[(7 * number + shelf) % len(GOODS)] for shelf in range(2)]
    return [{"sku": sku, "qty": 600, "received_at": f"2026-01-{1 + 11 * number % 28:02}T08:00:00Z"} for sku in goods]
