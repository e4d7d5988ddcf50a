"""A cash centre for tests."""

from datetime import timedelta

from dispatch.tasks import settlement
from tests.support.sites import box, device, place


def vault_site(branch=9, atm=1, berths=6, spots=6, vehicles=3, **delivery):
    """Branch lines 101…, ATM lines 901…, and cart Cn of line n in slot Sn. Berths are Hn, and the lane is Wn."""
    lines = {str(101 + n): "branch" for n in range(branch)} | {str(901 + n): "atm" for n in range(atm)}
    return {
        "timezone": "Asia/Shanghai",
        "locations": [
            *(place(f"S{number}", "storage", n, 6) for n, number in enumerate(lines)),
            *(place(f"H{n}", "berth", 7 - n, sort_no=n) for n in range(berths, 0, -1)),
            *(place(f"W{n}", "waiting", 8, n, sort_no=n) for n in range(1, spots + 1)),
            place("PARK", "parking", 0, 3),
            place("IN", "entry", 0, 8, capacity=3),
            place("OUT", "exit", 1, 8, capacity=3),
        ],
        "controllers": [{"code": "wcs", "url": "http://127.0.0.1:9/commands"}],
        "devices": [device(f"V{n}", "agv", location="PARK", speed=2) for n in range(1, vehicles + 1)],
        "containers": [box(f"C{number}", f"S{number}") for number in lines],
        "lines": [{"line_no": number, "line_type": kind, "handcart": f"C{number}"} for number, kind in lines.items()],
        "delivery": delivery,
    }


def lines_out(*numbers):
    return {"lineInfos": [{"lineNo": str(number)} for number in numbers]}


class Vault:
    def __init__(self, plant, site):
        self.plant, self.site = plant, site

    def start(self, line_type="branch"):
        return self.plant.post("/delivery/start", {"lineType": line_type})

    def call(self, *numbers):
        return self.plant.post("/delivery/linesOut", lines_out(*numbers))

    def bring(self, *numbers):
        self.call(*numbers)
        self.rest()

    def hand_over(self, number):
        answer = self.plant.post("/delivery/handover", {"lineNo": str(number)})
        self.plant.floor.take_away(answer["handCartNo"])
        self.plant.floor.outbox.pop()  # No device reports what a crew takes from a berth.
        return answer

    def withdraw(self, number):
        return self.plant.post("/delivery/withdraw", {"lineNo": str(number)})

    def push(self, container, place):
        """Somebody moves it by hand, and a supervisor corrects the record."""
        floor = self.plant.floor
        floor.standing[floor.places[container]].remove(container)
        floor.put(container, place)
        settlement.locate(container, place, "test")

    def bring_back(self, number):
        self.plant.post("/containers", {"code": f"C{number}", "location": "IN"})
        self.plant.floor.put(f"C{number}", "IN")

    def rest(self):
        """Until a second has passed in which no vehicle had anything to do."""
        sent = None
        while sent != len(self.plant.wire.sent):
            self.plant.finish()
            sent = len(self.plant.wire.sent)
            self.plant.run(1)

    def next_day(self):
        self.plant.began += timedelta(days=1)
        self.plant.run(1)

    def lines(self, query=""):
        return {int(row["lineNo"]): row for row in self.plant.all(f"/delivery/lines{query}")}

    def paces(self, *numbers):
        lines = self.lines()
        return [lines[number]["outPace"] for number in numbers]

    def places(self, *numbers):
        """Where the carts really stand."""
        return [self.plant.floor.places.get(f"C{number}") for number in numbers]

    def tasks(self, number):
        return self.plant.all(f"/tasks?container_code=C{number}")

    def route(self, number):
        return [task["end_point"] for task in self.tasks(number) if task["status"] != "CANCELED"]
