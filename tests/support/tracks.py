"""Small floors for steered vehicles."""

from itertools import pairwise

from tests.support.sites import box, device, place

BROKER = {"code": "wcs", "protocol": "vda5050", "url": "mqtt://127.0.0.1:9"}


def track(*homes, length=6, radius=0.4, **spurs):
    """Waypoints N0, N1... 2 m apart, between the slots A and B. C1 stands in A, and Vn at the nth of `homes`.

    Each of `spurs` is a parking place, given as the number of its waypoint and its distance from that.
    """
    line = ["A", *(f"N{n}" for n in range(length)), "B"]
    body = {"manufacturer": "acme", "radius": radius}
    return {
        "locations": [place(code, "storage" if code in "AB" else "waypoint", 2 * n) for n, code in enumerate(line, -1)]
        + [place(code, "parking", 2 * n, metres) for code, (n, metres) in spurs.items()],
        "paths": [{"from": a, "to": b} for a, b in pairwise(line)]
        + [{"from": f"N{n}", "to": code} for code, (n, _metres) in spurs.items()],
        "controllers": [BROKER],
        "devices": [device(f"V{n}", "agv", location=home, **body) for n, home in enumerate(homes, 1)],
        "containers": [box("C1", "A")],
    }
