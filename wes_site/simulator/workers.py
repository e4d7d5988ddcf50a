"""Standing in for the workers, in this thread."""

from collections.abc import Callable

from django.utils.module_loading import import_string
from django_q.models import OrmQ

from wes_core.db.prepared import prepared

_queued = prepared(lambda: OrmQ.objects.order_by("id"))


def run_jobs(runs_of_next: Callable[[], int] = lambda: 1) -> int:
    """Runs each queued job as often as `runs_of_next` says. Returns how many jobs there were."""
    queued = _queued()
    for row in queued:
        job = row.task
        row.delete()
        for _run in range(runs_of_next()):
            import_string(job["func"])(*job["args"])
    return len(queued)
