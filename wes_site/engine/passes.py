"""One pass: every phase, in one transaction. A bad item raises an alarm and does not stop the rest."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from dispatch.engine_pass import ItemsFailed, Moment, Phase
from warehouse.site import current_site
from wes_core import clock, limits
from wes_core.db.locks import writing
from wes_core.outages import OUTAGES
from wes_site.engine.event_logging import log_reports
from wes_site.engine.faults import WHOLE_PHASE, Faults

# So long between passes, the process was frozen or the write lock was taken, and no report could be stored.
BREAK_S = 5
DEFER_S = 0.15
# A chore that found work goes again soon, however busy the engine is, or history would grow faster than it is cleared.
CHORE_AGAIN_S, CHORE_LOOKS_EVERY_S = 0.05, 1
# The search for a phase's bad items goes on in the next pass, so that the other phases keep their pace.
TRIES_PER_PASS = 40


class Engine:
    def __init__(self, phases: Sequence[Phase[Any]], strict: bool = False) -> None:
        """A `strict` engine lets errors through, for simulations and tests."""
        self.phases, self.strict = phases, strict
        self.has_deferred = False
        self._awake_since, self._clock = clock.now(), clock.StepDetector()
        self._passed_at = time.monotonic()
        self._last_run: dict[str, float] = {}
        self._chores = [phase for phase in phases if phase.is_chore]
        self._chore_due_at = {chore.name: -math.inf for chore in self._chores}

    @cached_property
    def faults(self) -> Faults:
        return Faults({phase.name for phase in self.phases})

    def note_break(self) -> None:
        self._awake_since = clock.now()

    def run_pass(self, is_busy: bool = False) -> bool:
        """Returns whether another pass should follow at once. While work keeps coming, periodic phases can wait."""
        counts = self._run_together(lambda moment: self._due(moment, DEFER_S if is_busy else 0))
        self._clock.forget_step()  # One that is seen during the chores stays for the next pass.
        now = clock.monotonic()
        if chores := [chore for chore in self._chores if self._chore_due_at[chore.name] <= now]:
            for chore, count in self._run_together(lambda moment: chores):
                self._chore_due_at[chore.name] = now + (CHORE_LOOKS_EVERY_S if count == 0 else CHORE_AGAIN_S)
        return any(count is None or count >= (1 if phase.repeats else limits.BATCH) for phase, count in counts)

    def _run_together(self, choose: Callable[[Moment], list[Phase[Any]]]) -> list[tuple[Phase[Any], int | None]]:
        """Each phase with how many items it took, or None if the search for its bad ones goes on."""
        faults, began = self.faults, clock.monotonic()
        due: list[Phase[Any]] | None = None
        try:
            with self._transaction() as moment:
                due = choose(moment)
                counts: list[tuple[Phase[Any], int | None]] = [(phase, self._run(phase, moment)) for phase in due]
        except OUTAGES:
            raise
        except Exception:
            if self.strict or due is None:
                raise
            # Some faults show only at a commit, so each try gets a transaction of its own.
            counts = [(phase, self._run_isolated(phase)) for phase in due]
        else:
            for phase, count in counts:
                if count:
                    faults.note_success(phase.name)
        faults.close_healed({phase.name for phase, count in counts if count is not None}, began)
        return counts

    @contextmanager
    def _transaction(self) -> Iterator[Moment]:
        with writing(), clock.frozen() as now:
            if self._clock.look() or (not self.strict and time.monotonic() - self._passed_at > BREAK_S):
                self.note_break()
            self._passed_at = time.monotonic()
            yield Moment(now, current_site(), self._awake_since, clock_step_s=self._clock.step_s)

    def _due(self, moment: Moment, grace_s: float) -> list[Phase[Any]]:
        now, due, self.has_deferred = clock.monotonic(), [], False
        for phase in self.phases:
            if phase.is_chore:
                continue
            if phase.every_s:
                since, every_s = now - self._last_run.setdefault(phase.name, now), phase.every_s(moment.site)
                if 0 <= round(since, 6) < every_s + grace_s:
                    self.has_deferred |= since >= every_s
                    continue
                self._last_run[phase.name] = now
            due.append(phase)
        return due

    def _run(self, phase: Phase[Any], moment: Moment) -> int:
        if items := self._find(phase, moment):
            _act(phase, items, moment)
        return len(items)

    def _find(self, phase: Phase[Any], moment: Moment) -> Sequence[Any]:
        if not (set_aside := self.faults.set_aside(phase.name)):
            return phase.find(moment)
        if WHOLE_PHASE in set_aside:
            return []
        found, skipped = phase.find(replace(moment, set_aside=set_aside)), set(set_aside)
        return [item for item in found if str(phase.key(item)) not in skipped]

    def _run_isolated(self, phase: Phase[Any]) -> int | None:
        """Halves what fails until the bad items stand alone. Returns how many it took, or None if more are left."""
        parts: list[set[str] | None] = [None]
        done = 0
        for _try in range(TRIES_PER_PASS):
            part, items = parts.pop(), []
            try:
                with self._transaction() as moment:
                    items = [one for one in self._find(phase, moment) if part is None or str(phase.key(one)) in part]
                    if items:
                        _act(phase, items, moment)
            except OUTAGES:
                raise
            except ItemsFailed as failed:
                for key, error in failed.errors.items():
                    self.faults.note_fault(phase.name, key, error)
                parts.append(part)
            except Exception as error:
                keys = list(dict.fromkeys(str(phase.key(item)) for item in items))
                if len(keys) > 1:
                    parts += [set(keys[len(keys) // 2 :]), set(keys[: len(keys) // 2])]
                else:
                    self.faults.note_fault(phase.name, min(keys, default=WHOLE_PHASE), error, *items[:1])
                    done += len(keys)  # Others may wait behind it, beyond the phase's limit.
            else:
                if items:
                    done += len(items)
                    self.faults.note_success(phase.name)
            if not parts:
                return done
        return None


def _act(phase: Phase[Any], items: Sequence[Any], moment: Moment) -> None:
    phase.act(items, moment)
    log_reports(items)
