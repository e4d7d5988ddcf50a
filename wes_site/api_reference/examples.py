"""A body for each call that takes one. In this order they run on a small site, as a test shows."""

from typing import Any

BODIES: dict[str, Any] = {
    "/skus": {"sku": "TEA", "name": "Green tea, 100 g", "barcodes": ["4006381333931"], "unit": "tin"},
    "/containers": {"ref": "ASN-1", "code": "BOX-1", "location": "IN", "stock": [{"sku": "TEA", "qty": 40}]},
    "/containers/{code}/adjust": {"ref": "ADJ-1", "sku": "TEA", "delta": -1, "reason": "broken"},
    "/containers/{code}/locate": {"location": "IN"},
    "/tasks": {"ref": "PUT-1", "type": "inbound", "container_code": "BOX-1"},
    "/orders": {"order_id": "SO-1", "lines": [{"sku": "TEA", "qty": 2}]},
    "/orders/{order_id}/reduce": {"lines": [{"line_no": 1, "qty": 1}]},
    "/put-backs/{id}/confirm": {"qty": 1},
    "/reports": {"reports": [{"device_code": "V1", "type": "heartbeat", "holding": None, "working_on": None}]},
    "/tasks/{task_id}/settle": {"done": False, "location": "IN"},
    "/containers/{code}/hold": {"reason": "quality check"},
    "/blocks": {"location": "B1", "reason": "rack repair"},
    "/delivery/start": {"lineType": "branch"},
    "/delivery/linesOut": {"lineInfos": [{"lineNo": "101"}, {"lineNo": "102"}]},
    "/delivery/handover": {"lineNo": "101", "handCartNo": "K101", "sealNo": "S-4711", "crew": "G-17", "clerk": "clerk"},
    "/delivery/approve": {"receiptNo": "795924548812800000", "approver": "checker", "password": "their own password"},
    "/delivery/return": {"lineNo": "101", "handCartNo": "K101", "crew": "G-17", "location": "IN"},
    "/delivery/nextTrip": {"lineNo": "101", "trip": 1},
    "/delivery/withdraw": {"lineNo": "102"},
    "/delivery/cancel": {"lineType": "branch"},
    "/cards": {"iccid": "89860000000000000001", "device_code": "V1", "data_limit_mb": 1024},
    "/cards/{iccid}": {"data_limit_mb": 2048},
    "/order-sources/{code}/rereads": {"from": "2026-01-05T00:00:00Z", "to": "2026-01-05T01:00:00Z"},
    "/devices/{code}/pause": {"stop": True},
    "/devices/{code}/locate": {"location": "IN"},
    "/forecasts": {"vehicles": 3, "policy": "weighted"},
    "/site/pause": {"stop": True},
    "/webhooks": {
        "url": "https://wms.example/berthline",
        "secret": "whsec_UmVwbGFjZSB0aGlzIHdpdGggeW91ciBvd24u",
        "types": ["order.*"],
        "enabled": False,
    },
}
