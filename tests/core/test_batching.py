from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.sites import empties
from wes_site.simulator.floor import Fate


def test_a_batch_of_reports_takes_far_fewer_writes_than_the_same_one_by_one(open_plant):
    plant = open_plant(empties(200, vehicles=range(1, 201)))
    plant.doom(Fate.STALL)
    plant.post(
        "/tasks",
        [{"ref": str(n), "type": "move", "container_code": f"C{n}", "end_point": f"B{n}"} for n in range(1, 201)],
    )
    plant.settle()
    ends = [
        {"device_code": one["device_code"], "msg_id": one["msg_id"], "type": "finished"} for one in plant.commands()
    ]

    def writes_for(posts):
        with CaptureQueriesContext(connection) as queries:
            for reports in posts:
                plant.post("/reports", {"reports": reports})
                plant.engine.run_pass()
        return sum(query["sql"].startswith(("INSERT", "UPDATE", "DELETE")) for query in queries)

    in_a_batch = {"sqlite": 10, "postgresql": 9}[connection.vendor]
    assert (writes_for([ends[:100]]), writes_for([report] for report in ends[100:])) == (in_a_batch, 900)
    assert len(plant.all("/tasks?status=COMPLETED")) == 200
