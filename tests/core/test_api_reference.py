"""/api/v1/docs is enough by itself."""

from django.contrib.auth.models import User

from outbound.models import Order, PutBack
from tests.core.accounts.rows import invent
from tests.support.schema import openapi
from tests.support.sites import box, empties, place
from warehouse.models import Container
from wes_core.labels import EVENT_TYPES
from wes_site.api_reference.events import EVENT_DATA
from wes_site.api_reference.examples import BODIES


def operations():
    for path, by_method in openapi()["paths"].items():
        yield from ((method, path.removeprefix("/api/v1"), operation) for method, operation in by_method.items())


def test_every_call_parameter_and_field_is_described():
    things = {f"{method} {path}": operation for method, path, operation in operations()}
    things |= {
        f"{path}?{one['name']}": one for _method, path, call in operations() for one in call.get("parameters", ())
    }
    for name, schema in openapi()["components"]["schemas"].items():
        things |= {f"{name}.{field}": shape for field, shape in schema.get("properties", {}).items()}
    assert [name for name, thing in things.items() if not thing.get("description")] == []


def test_the_introduction_has_every_event_type_and_a_call_says_who_may_make_it():
    assert EVENT_DATA.keys() == EVENT_TYPES.keys()
    assert "| `order.picked` | Picked for an order | `order_id`, `line_no`" in openapi()["info"]["description"]
    assert openapi()["paths"]["/api/v1/site/pause"]["post"]["description"].endswith("Only for `supervisor` tokens.")


def test_every_body_has_an_example_that_runs(open_plant):
    methods = {path: method for method, path, operation in operations() if "requestBody" in operation}
    assert methods.keys() == BODIES.keys()
    site = empties(3)
    site["locations"] += [place(f"H{n}", "berth", n, 50) for n in (1, 2)] + [place("K", "storage", 9, capacity=3)]
    site["containers"] += [box(f"K{n}", "K") for n in (101, 102, 103)]
    site["lines"] = [{"line_no": str(n), "line_type": "branch", "handcart": f"K{n}"} for n in (101, 102, 103)]
    source = {
        "code": "BOX-1",
        "url": "http://127.0.0.1:9",
        "start_at": "2026-01-05T00:00:00Z",
        "slice_s": 60,
        "parts": 1,
    }
    site["paths"] = [{"from": "K", "to": one["code"]} for one in site["locations"] if one["code"] != "K"]
    site["controllers"].append({"code": "broker", "protocol": "vda5050", "url": "mqtt://127.0.0.1:9"})
    site["devices"].append({"code": "BOX-1", "type": "agv", "controller": "broker", "manufacturer": "m", "radius": 1})
    site["delivery"] = {"require_approval": True}
    User.objects.create_user("clerk")
    User.objects.create_superuser("checker", password=BODIES["/delivery/approve"]["password"])
    plant = open_plant(site | {"order_sources": [source | {"every_s": None}]})
    plant.silent.add("BOX-1")
    keys = {"code": "BOX-1", "iccid": BODIES["/cards"]["iccid"], "order_id": "SO-1", "group": "DHL"}
    for path, body in BODIES.items():
        if path == "/delivery/handover":
            plant.run(1000, step_s=10)
        if path == "/delivery/approve":
            body = body | {"receiptNo": plant.all("/delivery/handovers")[0]["receiptNo"]}
        if path == "/put-backs/{id}/confirm":
            keys["id"] = invent(
                PutBack,
                order=Order.objects.get(),
                container=Container.objects.get(code="C1"),
                tote=None,
                station=None,
                step=None,
                allocation=None,
            ).id
        answer = plant.ok(methods[path].upper(), path.format(**keys), body)
        if path == "/tasks":
            keys["task_id"] = answer["task_id"]
            plant.settle()
    assert plant.outcome("SO-1") == ("SHORT", [0])  # Its container is on hold.


def test_a_new_token_comes_with_a_link_to_the_reference(admin_client):
    assert (
        'href="/api/v1/docs"' in admin_client.post("/admin/core/token/add/", {"name": "wms", "role": "upstream"}).text
    )
