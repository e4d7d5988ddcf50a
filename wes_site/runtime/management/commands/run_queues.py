import gc
import os
import select
import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from wes_core.jobs import Queue
from wes_site.runtime.django_q_internals import end_all, start_cluster

NICENESS = 5  # Where cores are few, dispatch goes first.


class Command(BaseCommand):
    help = _("Used by serve and workers: runs a django-q2 cluster for each queue until standard input closes.")
    requires_system_checks: Any = []

    def handle(self, *args: Any, **options: Any) -> None:
        if os.getpgrp() != os.getpid() or sys.stdin.isatty():
            raise CommandError(_("This command is for serve and workers alone."))
        os.nice(NICENESS)
        gc.freeze()  # So that the forks go on sharing this memory.
        clusters = [start_cluster(queue) for queue in Queue]
        # The pipe closes however the parent ends, even by kill -9. Left alone, the workers would outlive it.
        while all(cluster.is_alive() for cluster in clusters):
            if select.select([sys.stdin], [], [], 1)[0]:
                break
        end_all()
