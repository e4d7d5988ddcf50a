"""Requests that wait for the write lock together share a transaction, whose fixed cost is most of a small one's."""

import threading
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from wes_core.db.locks import writing

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class GroupCommit(Generic[Request, Answer]):
    """`store` runs under the write lock, and gives an answer for each request. It must bear being repeated."""

    def __init__(self, store: Callable[[Sequence[Request]], Sequence[Answer]]) -> None:
        self._store, self._lock = store, threading.Lock()
        self._waiting: dict[int, Request] = {}  # By thread.
        self._answers: dict[int, Answer] = {}

    def __call__(self, request: Request) -> Answer:
        self._waiting[own := threading.get_ident()] = request
        with self._lock:
            try:
                if own in self._waiting:
                    self._store_all_waiting()
            finally:
                self._waiting.pop(own, None)
            if own in self._answers:
                return self._answers.pop(own)
            with writing():  # Its group has failed. Each tries alone, so that a refusal reaches only its own.
                return self._store([request])[0]

    def _store_all_waiting(self) -> None:
        group: dict[int, Request] = {}
        try:
            with writing():
                # Only now, so that it has all that came during the wait.
                group = {thread: self._waiting.pop(thread) for thread in list(self._waiting)}
                answers = self._store(list(group.values()))
        except Exception:
            if len(group) <= 1:
                raise
        else:
            self._answers.update(zip(group, answers, strict=True))
