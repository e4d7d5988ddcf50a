"""Has PostgreSQL count its queues again when passes turn slow.

It plans by its last count. A queue that was empty then gets plans that compare every row with every other, and
autovacuum counts again only after a tenth of the table, history included, has changed.
"""

import contextlib
import threading
import time

from django.db import connection

from wes_core.outages import OUTAGES

SLOW_PASS_S, SLOW_PASSES = 0.05, 3
CHANGED_ROWS = 200
RESTS_TIMES = 10  # As long as the count took: passes may be slow for another reason.
QUEUES = """
    SELECT relid::regclass::text FROM pg_stat_user_tables
    WHERE n_mod_since_analyze >= %s AND relid IN (SELECT indrelid FROM pg_index WHERE indpred IS NOT NULL)
"""


def analyze_changed_queues() -> None:
    with connection.cursor() as cursor:
        cursor.execute(QUEUES, [CHANGED_ROWS])
        if tables := [name for (name,) in cursor.fetchall()]:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")


class AnalyzeWhenSlow:
    def __init__(self) -> None:
        self._slow_in_a_row = 0
        self._thread: threading.Thread | None = None

    def note_pass(self, seconds: float) -> None:
        self._slow_in_a_row = self._slow_in_a_row + 1 if seconds > SLOW_PASS_S else 0
        is_at_it = self._thread and self._thread.is_alive()
        if self._slow_in_a_row >= SLOW_PASSES and not is_at_it and connection.vendor == "postgresql":
            self._thread = threading.Thread(target=_analyze_and_rest, name="recount", daemon=True)
            self._thread.start()


def _analyze_and_rest() -> None:
    began = time.monotonic()
    with contextlib.suppress(*OUTAGES), contextlib.closing(connection):
        analyze_changed_queues()
    time.sleep(1 + RESTS_TIMES * (time.monotonic() - began))
