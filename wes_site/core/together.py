"""Requests that arrive at the same time share a transaction, whose fixed cost is most of a small one's."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")


class Together(Generic[Asked, Answer]):
    """`store` takes several requests, all or none, and gives an answer for each. It must bear being repeated."""

    def __init__(self, store: Callable[[Sequence[Asked]], Sequence[Answer]]) -> None:
        self._store, self._turn = store, threading.Lock()
        self._waiting: deque[tuple[Asked, list[Answer]]] = deque()

    def __call__(self, asked: Asked) -> Answer:
        answer: list[Answer] = []
        self._waiting.append((asked, answer))
        with self._turn:
            if not answer:
                self._store_all_waiting()
            return answer[0] if answer else self._store([asked])[0]

    def _store_all_waiting(self) -> None:
        group = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if len(group) > 1:
            with suppress(Exception):  # Each then tries alone, so that a refusal reaches only the one it is about.
                for (_asked, answer), given in zip(group, self._store([asked for asked, _ in group]), strict=True):
                    answer.append(given)
