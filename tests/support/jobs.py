from django.utils.module_loading import import_string
from django_q.models import OrmQ


def run_jobs():
    """Runs what is queued for the workers here and now. Returns how many jobs that was."""
    queued = list(OrmQ.objects.order_by("id"))
    for row in queued:
        job = row.task
        row.delete()
        import_string(job["func"])(*job["args"])
    return len(queued)
