from wes_site.core import clock
from wes_site.core.models import Pulse

WORKERS = "workers"


def show_workers_alive() -> None:
    Pulse.objects.update_or_create(name=WORKERS, defaults={"at": clock.now()})
