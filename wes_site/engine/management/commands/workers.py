import os
import signal
import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _
from django_q.cluster import Cluster


class Command(BaseCommand):
    help = _("Used by serve: runs the django-q2 cluster until standard input closes.")
    requires_system_checks: Any = []

    def handle(self, *args: Any, **options: Any) -> None:
        if os.getpgrp() != os.getpid():
            raise CommandError(_("This command is for serve alone. Use qcluster."))
        Cluster().start()
        # The pipe closes however `serve` ends, even by kill -9. Left alone, the workers would outlive it.
        os.read(sys.stdin.fileno(), 1)
        os.killpg(os.getpid(), signal.SIGKILL)
