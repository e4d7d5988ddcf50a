import gc
import os
import signal
import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection
from django.utils.translation import gettext as _
from django_q.brokers import get_broker
from django_q.cluster import Cluster
from django_q.conf import Conf
from django_q.models import OrmQ
from django_q.signals import post_execute

from wes_site.core import clock
from wes_site.core.jobs import WORKERS
from wes_site.engine.jobs import PulseKeeper


class Command(BaseCommand):
    help = _("Used by serve: runs a django-q2 cluster for each queue until standard input closes.")
    requires_system_checks: Any = []

    def handle(self, *args: Any, **options: Any) -> None:
        if os.getpgrp() != os.getpid():
            raise CommandError(_("This command is for serve alone."))
        OrmQ.objects.update(lock=clock.now())  # Jobs that the last workers took with them need not wait out their lock.
        connection.close()
        gc.freeze()  # So that the forks go on sharing this memory.
        for queue, workers in WORKERS.items():
            # Each cluster is forked with the values of this moment.
            Conf.WORKERS, pulse = workers, PulseKeeper(queue)
            post_execute.connect(pulse)
            Cluster(get_broker(queue.value)).start()
            post_execute.disconnect(pulse)
        # The pipe closes however `serve` ends, even by kill -9. Left alone, the workers would outlive it.
        os.read(sys.stdin.fileno(), 1)
        os.killpg(os.getpid(), signal.SIGKILL)
