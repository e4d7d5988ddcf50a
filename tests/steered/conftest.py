import pytest

from wes_site.simulator.steered.virtual import Radio


class WatchedRadio(Radio):
    def __init__(self):
        self.to_vehicles = []  # Each after its vehicle's code.
        self.copies = lambda is_to_vehicle, message: 1
        self.garble = lambda state: None

    def carry(self, code, is_to_vehicle, message, deliver):
        if is_to_vehicle:
            self.to_vehicles.append((code, message))
        elif "nodeStates" in message:
            self.garble(message)
        for _copy in range(self.copies(is_to_vehicle, message)):
            deliver()

    def orders(self, code="V1"):
        return [message for to, message in self.to_vehicles if to == code and "nodes" in message]

    def instant_actions(self, code="V1"):
        kinds = [
            one["actionType"] for to, message in self.to_vehicles if to == code for one in message.get("actions", ())
        ]
        return [kind for kind in kinds if kind != "stateRequest"]

    def actions(self, code="V1"):
        """Each with its node and parameters."""
        return [
            (
                node["nodeId"],
                one["actionType"],
                {each["key"]: each["value"] for each in one.get("actionParameters", ())},
            )
            for order in self.orders(code)
            for node in order["nodes"]
            for one in node["actions"]
        ]


@pytest.fixture
def open_fleet(open_plant):
    """The plant's `radio` shows all messages, and `vehicles` are the simulated ones."""

    def open_fleet(site):
        plant = open_plant(site)
        plant.radio = plant.floor.radio = WatchedRadio()
        plant.vehicles = plant.floor.vehicles
        plant.run(1)
        return plant

    return open_fleet
