from typing import Any

from django.contrib.admin.utils import quote
from django.urls import reverse

PAGES = {
    "order": "order-timeline",
    "container": "container-timeline",
    "hold": "container-timeline",
    "task": "task-timeline",
    "delivery_line": "line-waiting",
}
ADMIN_PAGES = {
    "device": "dispatch_device",
    "vehicle": "dispatch_device",
    "controller": "dispatch_controller",
    "card": "polling_iotcard",
    "location": "warehouse_location",
    "block": "warehouse_block",
}


def page_of(kind: str, code: Any) -> str | None:
    if code and kind in PAGES:
        return reverse(PAGES[kind], args=[code])
    if code and kind in ADMIN_PAGES:
        return reverse(f"admin:{ADMIN_PAGES[kind]}_change", args=[quote(code)])
    return None
