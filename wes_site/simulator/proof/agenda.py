import contextlib
from bisect import insort
from collections import deque
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from wes_core.errors import Refusal


class Scheduled(NamedTuple):
    at: float
    do: Callable[[], object]


class Agenda:
    """What people and upstream systems are going to ask for. Whatever the site refuses is simply not done."""

    are_visits = False

    def __init__(self) -> None:
        self.to_come: deque[Scheduled] = deque()

    def add(self, at: float, do: Callable[[], object]) -> None:
        insort(self.to_come, Scheduled(at, do), key=attrgetter("at"))

    def submit_due(self, now: float) -> None:
        while self.to_come and self.to_come[0].at <= now:
            with contextlib.suppress(Refusal):
                self.to_come.popleft().do()

    def has_due(self) -> bool:
        return False
