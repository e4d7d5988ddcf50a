"""Small LIF files."""

FORK = "Fork"


def action(kind, requirement="CONDITIONAL", **parameters):
    given = [{"key": key, "value": value} for key, value in parameters.items()]
    return {"actionType": kind, "requirementType": requirement, "blockingType": "HARD", "actionParameters": given}


def node(code, x, y=0, types=(FORK,), map_id="hall", **rule):
    rules = [{"vehicleTypeId": name} | rule for name in types]
    return {"nodeId": code, "mapId": map_id, "nodePosition": {"x": x, "y": y}, "vehicleTypeNodeProperties": rules}


def edge(start, end, types=(FORK,), **rule):
    rules = [{"vehicleTypeId": name, "rotationAllowed": False} | rule for name in types]
    return {"edgeId": f"{start}-{end}", "startNodeId": start, "endNodeId": end, "vehicleTypeEdgeProperties": rules}


def both_ways(start, end, **rule):
    return [edge(start, end, **rule), edge(end, start, **rule)]


def station(code, *nodes, **more):
    return {"stationId": code, "interactionNodeIds": list(nodes)} | more


def lif_layout(nodes, edges=(), stations=(), **more):
    parts = {"nodes": list(nodes), "edges": list(edges), "stations": list(stations)}
    return {"layoutId": "ground", "layoutVersion": "1"} | parts | more


def lif(*parts, **more):
    return {"metaInformation": {"lifVersion": "1.0.0"}, "layouts": [lif_layout(*parts, **more)]}


def aisle(count=3):
    """Nodes Nn, 5 m apart in a row, and a slot Sn served from each but the first."""
    numbers = range(2, count + 1)
    return lif(
        [node(f"N{n}", 5 * n) for n in (1, *numbers)],
        [one for n in numbers for one in both_ways(f"N{n - 1}", f"N{n}")],
        [station(f"S{n}", f"N{n}") for n in numbers],
    )
