"""The engine as `serve` runs it, with every phase and its jobs, and with faults injected into items and phases."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from django.db import transaction

from dispatch.adapters.protocols import Adapters
from dispatch.engine_pass import Moment, Phase
from wes_core.events.models import Alarm, Event
from wes_site.engine import faults
from wes_site.engine.passes import Engine
from wes_site.engine.phases import job_phases, phases
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.proof.site import SHIFT_S
from wes_site.simulator.workers import run_jobs

ITEM_FAULTS, PHASE_FAULTS, LONGEST_S = 3, 1, 45
CHANCE = 0.1  # That a fault takes hold of a phase at work. If it were certain, it would always be the first phase.
JOB_RUNS = {0: 0.05, 1: 0.9, 2: 0.05}  # A job may be lost, or run twice.


class InjectedFault(Exception):
    pass


@dataclass
class Injection:
    """From `start` on, it takes hold of a phase that has work, or of one of its items, and fails that until `end`."""

    start: float
    end: float
    is_whole_phase: bool
    phase: str = ""
    key: str = faults.WHOLE_PHASE

    @property
    def subject(self) -> str:
        return self.phase if self.is_whole_phase else f"{self.phase}: {self.key}"


def _is_not_injected(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], InjectedFault))


faults.logger.addFilter(_is_not_injected)


class FaultyEngine:
    def __init__(self, random: Random, floor: SimulatedFloor) -> None:
        self.random, self.floor = random, floor
        starts = [random.uniform(0, SHIFT_S - LONGEST_S) for _fault in range(ITEM_FAULTS + PHASE_FAULTS)]
        self.injections = [
            Injection(start, start + random.uniform(5, LONGEST_S), n < PHASE_FAULTS) for n, start in enumerate(starts)
        ]
        # In this pass: whether a fault has struck, and those that struck again when they were tried alone.
        self._has_struck, self._isolated = False, list[Injection]()
        self._committed: set[str] = set()

    def start(self, adapters: Adapters) -> Callable[[], bool]:
        every = [*phases(adapters), *job_phases()]
        self.engine = Engine(
            [replace(one, find=partial(self._find, one), act=partial(self._act, one)) for one in every]
        )
        return self._run_pass

    def _run_pass(self) -> bool:
        self._has_struck, self._isolated, self._committed = False, [], set()
        has_more = self.engine.run_pass()
        for broken in self._check_isolation() if self._has_struck else ():
            self.floor.note_violation(broken)
        return bool(run_jobs(self._runs_of_job)) or has_more

    def _runs_of_job(self) -> int:
        return self.random.choices(list(JOB_RUNS), list(JOB_RUNS.values()))[0] if self.floor.now < SHIFT_S else 1

    def _active(self) -> list[Injection]:
        return [one for one in self.injections if one.start <= self.floor.now < one.end]

    def _find(self, phase: Phase[Any], moment: Moment) -> Sequence[Any]:
        self._strike(phase, [faults.WHOLE_PHASE])
        with self._noting_errors(phase):
            items = phase.find(moment)
        transaction.on_commit(partial(self._committed.add, phase.name))
        return items

    def _act(self, phase: Phase[Any], items: Sequence[Any], moment: Moment) -> None:
        keys = [str(phase.key(item)) for item in items]
        for injection in self._active():
            if not injection.phase and self.random.random() < CHANCE:
                injection.phase = phase.name
                injection.key = faults.WHOLE_PHASE if injection.is_whole_phase else self.random.choice(keys)
        with self._noting_errors(phase):
            phase.act(items, moment)
        self._strike(phase, keys)  # After the work, so that there is something to roll back.

    def _strike(self, phase: Phase[Any], keys: Sequence[str]) -> None:
        if struck := [one for one in self._active() if one.phase == phase.name and one.key in keys]:
            self._isolated += struck if self._has_struck and len(set(keys)) == 1 else []
            self._has_struck = True
            raise InjectedFault

    @contextmanager
    def _noting_errors(self, phase: Phase[Any]) -> Iterator[None]:
        """The engine raises no alarm for an error that is gone when it tries the items one by one."""
        try:
            yield
        except Exception as error:
            self.floor.note_violation(f"the engine failed at {phase.name}: {error!r}")
            raise

    def _check_isolation(self) -> Iterator[str]:
        alarmed = set(Alarm.objects.open().filter(kind=faults.KIND).values_list("subject", flat=True))
        for injection in self._isolated:
            if injection.subject not in alarmed:
                yield f"the fault at {injection.subject} raised no alarm"
            if injection.is_whole_phase and injection.phase not in self.engine.faults.failing_phases:
                yield f"{injection.phase} fails, but health does not say so"
        spared = {phase.name for phase in self.engine.phases if not (phase.every_s or phase.is_chore)}
        for name in sorted(spared - self._committed - {one.phase for one in self.injections}):
            yield f"a fault elsewhere stopped {name}"

    def watch(self, events: Sequence[Event]) -> Iterator[str]:
        """This also sees a fault at a commit, and work that was set aside for another's fault."""
        raised = [event for event in events if event.type == "alarm.raised" and event.data["kind"] == faults.KIND]
        for event in raised:
            if Alarm.objects.get(id=event.data["alarm_id"]).subject not in [one.subject for one in self.injections]:
                yield f"an engine fault was not injected: {event.data['message']}"
