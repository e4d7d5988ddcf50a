"""A command as a steered vehicle's errands, what the vehicle holds, and the reports that come of both."""

from dataclasses import dataclass
from typing import Any

from dispatch.adapters.vda5050.contact import Outbox
from dispatch.adapters.vda5050.incoming import State
from dispatch.adapters.vda5050.orders import Errand
from warehouse.driving import DROP, PICK, START_CHARGING

UNKNOWN_LOAD = "?"  # Fits no container, so the records have a person look.
REMEMBERED_COMMANDS = 8
LAST_ERRANDS = {"MOVE": DROP, "DROP": DROP, "CHARGE": START_CHARGING, "PARK": ""}


@dataclass
class Job:
    msg_id: str
    errands: list[Errand]  # Those still to be done.
    container: str = ""
    ending: str = ""  # "canceled" or "failed", once that is decided. It is reported when the load's place is certain.
    reason: str = ""


class Jobs:
    """One vehicle's."""

    def __init__(self, code: str, outbox: Outbox, record: dict[str, Any]) -> None:
        self.code, self.outbox = code, outbox
        stored = record.get("job")
        self.current = stored and Job(**stored | {"errands": [Errand(*one) for one in stored["errands"]]})
        self.seen: list[str] = record.get("seen", [])
        self.holding: str | None = record.get("holding")
        # Some vehicles list no loads whatever they carry, so an empty list counts only from one that has listed any.
        self.senses_loads: bool = record.get("senses_loads", False)
        self.is_loaded: bool = record.get("is_loaded", False)  # As it last said.

    def record(self) -> dict[str, Any]:
        about_load = {"holding": self.holding, "senses_loads": self.senses_loads, "is_loaded": self.is_loaded}
        return {"job": self.current and vars(self.current).copy(), "seen": self.seen} | about_load

    def take(self, command: dict[str, Any]) -> bool:
        """Returns whether it is new."""
        if command["msg_id"] in self.seen:
            return False
        errands = [Errand(PICK, command["start_point"])] if command["action"] == "MOVE" else []
        errands.append(Errand(LAST_ERRANDS[command["action"]], command["end_point"]))
        self.current = Job(command["msg_id"], errands, command.get("container_code", ""))
        # The records know better than a vehicle without a sensor: a person may have taken a load off or put one on.
        self.holding = self.current.container if command["action"] == "DROP" else None
        self._note(command["msg_id"], "started")
        return True

    def cancel(self, msg_id: str) -> None:
        if self.current and self.current.msg_id == msg_id:
            self.current.ending = self.current.ending or "canceled"
            self.outbox.changed[self.code] = None
        elif msg_id not in self.seen:
            self._note(msg_id, "canceled", holding=self.holding)

    def fail(self, reason: str) -> None:
        if self.current and not self.current.ending:
            self.current.ending, self.current.reason = "failed", reason
            self.outbox.changed[self.code] = None

    def finish_errand(self) -> Errand:
        assert self.current
        job = self.current
        errand, *job.errands = job.errands
        if errand.action == PICK:
            self.holding = job.container
            self._note(job.msg_id, "loaded")
        elif not job.errands:
            self.holding, self.current = None, None
            self._note(job.msg_id, "finished")
        return errand

    def end(self) -> None:
        assert self.current
        job, self.current = self.current, None
        self._note(job.msg_id, job.ending, holding=self.holding, reason=job.reason)

    def sense(self, state: State, is_setting_down: bool) -> None:
        if state.loads is None:
            return
        if self.is_loaded and not state.loads and not is_setting_down:
            if self.holding:
                self.fail("the load is gone")
            self.holding = None
        if self.is_loaded != bool(state.loads):
            self.is_loaded, self.senses_loads = bool(state.loads), True
            self.outbox.changed[self.code] = None

    def _note(self, msg_id: str, kind: str, **more: Any) -> None:
        if msg_id not in self.seen:
            self.seen = [*self.seen[1 - REMEMBERED_COMMANDS :], msg_id]
        self.outbox.reports.append({"device_code": self.code, "type": kind, "msg_id": msg_id} | more)
        self.outbox.changed[self.code] = None
