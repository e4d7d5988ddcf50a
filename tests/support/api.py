"""The calls that tests make, whether to Django's test client or to a running server."""

from itertools import count

_refs = count(1)


class Api:
    overlooked_alarms = ()

    def call(self, method, path, body=None, role="supervisor"):
        """Returns a response with `status_code` and `json()`."""
        raise NotImplementedError

    def ok(self, method, path, body=None):
        answer = self.call(method, path, body)
        assert answer.status_code < 300, answer.json()
        return answer.json()

    def get(self, path):
        return self.ok("GET", path)

    def post(self, path, body=None):
        return self.ok("POST", path, body or {})

    def refusal(self, path, body=None, role="supervisor"):
        answer = self.call("POST", path, {} if body is None else body, role)
        return answer.status_code, answer.json().get("code")

    def all(self, path):
        page = self.get(f"{path}{'&' if '?' in path else '?'}limit=1000")
        rows = page["results"]
        while page["next"]:
            page = self.get(page["next"].partition("/api/v1")[2])
            rows += page["results"]
        return rows

    def move(self, container, end=None, kind="move", **more):
        body = {"ref": f"ref-{next(_refs)}", "type": kind, "container_code": container, "end_point": end}
        return self.post("/tasks", body | more)["task_id"]

    def order(self, order_id, priority=0, end_point=None, **quantities):
        lines = [{"sku": sku, "qty": qty} for sku, qty in quantities.items()]
        return self.post(
            "/orders", {"order_id": order_id, "lines": lines, "priority": priority, "end_point": end_point}
        )

    def task(self, task_id):
        return self.get(f"/tasks/{task_id}")

    def status(self, task_id):
        return self.task(task_id)["status"]

    def waiting(self, task_id):
        waiting = self.task(task_id)["waiting"]
        return waiting and (waiting["reason"], waiting["cause"])

    def outcome(self, order_id):
        order = self.get(f"/orders/{order_id}")
        return order["status"], [line["picked_qty"] for line in order["lines"]]

    def where(self, container):
        found = self.get(f"/containers/{container}")
        return found["location"] or found["device"]

    def stock(self, container, field="qty"):
        rows = self.get(f"/containers/{container}")["stock"]
        return {f"{row['sku']}/{row['batch']}" if row["batch"] else row["sku"]: row[field] for row in rows}

    def events(self, kind):
        return [event["data"] for event in self.all(f"/events?type={kind}")]

    def history(self, task_id):
        return [change["to"] for change in self.events("task.status_changed") if change["task_id"] == task_id]

    def alarms(self):
        return [alarm["kind"] for alarm in self.all("/alarms?open=true") if alarm["kind"] not in self.overlooked_alarms]
