from tests.support.sites import box, device, lot, place

PAST, FUTURE = "2026-01-05T07:00:00Z", "2026-01-05T08:01:00Z"
TARGETS = {"GW": ["10081", "10082", "10083"]}


def pallets(roadways, targets=TARGETS, **section):
    """Pallet Pn stands in the nth roadway, and its stock is past its time. The exits are 10080 to 10083."""
    return {
        "timezone": "UTC",
        "locations": [
            *(place(f"S{n}", "storage", n, 1, roadway=roadway) for n, roadway in enumerate(roadways, 1)),
            *(place(str(10080 + n), "exit", n, 5, capacity=50) for n in range(4)),
        ],
        "controllers": [{"code": "wcs", "url": "http://127.0.0.1:9/commands"}],
        "devices": [device("V1", "agv", location="10080")],
        "containers": [box(f"P{n}", f"S{n}", lot("CELL", 1, outbound_at=PAST)) for n in range(1, len(roadways) + 1)],
        "AutoOutboundTask": {"TargetAddresses": targets} | section,
    }
