"""Small site files."""


def place(code, kind, x, y=0, **more):
    return {"code": code, "kind": kind, "x": x, "y": y} | more


def device(code, kind, **more):
    return {"code": code, "type": kind, "controller": "wcs"} | more


def lot(sku, qty, day=1, **more):
    return {"sku": sku, "qty": qty, "received_at": f"2025-01-{day:02}T00:00:00Z"} | more


def box(code, location, *stock):
    return {"code": code, "location": location, "stock": list(stock)}


def find(site, section, code):
    return next(entry for entry in site[section] if entry["code"] == code)


def hall(*contents, vehicles=(0,), stations=1, station_capacity=3, **settings):
    """Container Cn stands in slot An and holds the nth list of lots. The slots Bn are free.

    Vehicle Vn starts at the nth x of `vehicles`. Handheld Hn serves station STn. There are also IN and OUT.
    """
    boxes, desks = range(1, len(contents) + 1), range(1, stations + 1)
    return {
        "timezone": "UTC",
        "settings": settings,
        "locations": [
            *(place(f"{row}{n}", "storage", n, y) for row, y in (("A", 10), ("B", 20)) for n in boxes),
            *(place(f"ST{n}", "station", -10, 10 * n, capacity=station_capacity) for n in desks),
            *(place(f"PARK{n}", "parking", x) for n, x in enumerate(vehicles, 1)),
            place("IN", "entry", 0, 30, capacity=2),
            place("OUT", "exit", 0, 40, capacity=5),
        ],
        "controllers": [{"code": "wcs", "url": "http://127.0.0.1:9/commands"}],
        "devices": [
            *(device(f"V{n}", "agv", location=f"PARK{n}") for n in range(1, len(vehicles) + 1)),
            *(device(f"H{n}", "handheld", serves=[f"ST{n}"], handling_s=2) for n in desks),
        ],
        "containers": [box(f"C{n}", f"A{n}", *stock) for n, stock in zip(boxes, contents, strict=True)],
    }


def empties(count, **options):
    return hall(*[[]] * count, **options)


def tower(*upstairs, lifts=1, **settings):
    """Cn stands upstairs in Un. The only way to OUT is shuttle, lift, vehicle, belt. Gn and SPARE are free slots."""
    boxes = range(1, len(upstairs) + 1)
    site = hall(**settings) | {"containers": [box(f"C{n}", f"U{n}", *upstairs[n - 1]) for n in boxes]}
    find(site, "locations", "OUT")["level"] = -1
    site["locations"] += [
        *(place(f"{row}{n}", "storage", n, 5, level=level) for row, level in (("U", 1), ("G", 0)) for n in boxes),
        *(place(f"L{n}-{level}", "transfer", -5 * n, level=level) for n in range(1, lifts + 1) for level in (0, 1)),
        place("SPARE", "storage", 9, 9, level=1),
        place("PARK-UP", "parking", 0, 1, level=1),
        place("INFEED", "transfer", 0, 20),
    ]
    site["devices"] += [
        device("SHUTTLE", "agv", location="PARK-UP"),
        device("BELT", "conveyor", serves=["INFEED", "OUT"], capacity=3),
        *(device(f"LIFT{n}", "lift", serves=[f"L{n}-0", f"L{n}-1"]) for n in range(1, lifts + 1)),
    ]
    return site


def bury(site, **fronts):
    for rear, front in fronts.items():
        find(site, "locations", rear)["behind"] = front
    return site
