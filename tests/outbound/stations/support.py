from tests.support.sites import hall


def walled(*contents, vehicles=(0,), stations=1, station_capacity=3, **settings):
    site = hall(*contents, vehicles=vehicles, stations=stations, station_capacity=station_capacity)
    site["locations"] = [one | settings if one["kind"] == "station" else one for one in site["locations"]]
    return site


def order(order_id, on_short=None, priority=0, **quantities):
    lines = [{"sku": sku, "qty": qty} for sku, qty in quantities.items()]
    return {"order_id": order_id, "lines": lines, "on_short": on_short, "priority": priority}


def picks(plant, *fields):
    return plant.sent(*fields, actions=["PICK"])


def visits(plant):
    return [code for code, end in plant.sent("container_code", "end_point", actions=["MOVE"]) if end.startswith("ST")]


def slots(plant):
    return {one["order_id"]: one["slot"] for one in plant.all("/orders") if one["slot"]}
