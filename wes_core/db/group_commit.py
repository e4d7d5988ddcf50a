"""Requests that arrive at the same time share a transaction, whose fixed cost is most of a small one's."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class GroupCommit(Generic[Request, Answer]):
    """`store` takes several requests, all or none, and gives an answer for each. It must bear being repeated."""

    def __init__(self, store: Callable[[Sequence[Request]], Sequence[Answer]]) -> None:
        self._store, self._lock = store, threading.Lock()
        self._waiting: deque[tuple[Request, list[Answer]]] = deque()

    def __call__(self, request: Request) -> Answer:
        answer: list[Answer] = []
        self._waiting.append((request, answer))
        with self._lock:
            if not answer:
                self._store_all_waiting()
            return answer[0] if answer else self._store([request])[0]

    def _store_all_waiting(self) -> None:
        group = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if len(group) > 1:
            with suppress(Exception):  # Each then tries alone, so that a refusal reaches only the one it is about.
                for (_request, answer), given in zip(
                    group, self._store([request for request, _ in group]), strict=True
                ):
                    answer.append(given)
