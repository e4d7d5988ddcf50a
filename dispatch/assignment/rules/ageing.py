"""When a step has been passed over for so long that it goes before any priority."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dispatch.assignment.rules.journeys import DueStep

# A step is overdue when this many commands in a row went to tasks that are younger than its own by more than this.
# Starting it ends the run, so an old backlog takes only a small share from work of higher priority.
PASSED_OVER_TIMES = 10
YOUNGER_BY_S = 600


class Ages(NamedTuple):
    of_task: Callable[[int], float]
    overdue_above_s: float = float("inf")

    def after(self, last_served: Sequence[int]) -> "Ages":
        """Given the tasks of the latest `PASSED_OVER_TIMES` commands."""
        if len(last_served) < PASSED_OVER_TIMES:
            return self
        return self._replace(overdue_above_s=self.of_task(min(last_served)) + YOUNGER_BY_S)

    def is_overdue(self, step: DueStep) -> bool:
        return self.of_task(step.task_id) > self.overdue_above_s

    def rank(self, step: DueStep) -> tuple[float, int]:
        """Overdue steps by age, then the rest by priority and age."""
        return -float("inf") if self.is_overdue(step) else -step.priority, step.task_id
