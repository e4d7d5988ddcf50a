import json
import sys
import time
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.utils.translation import gettext as _

from wes_core.errors import Refusal
from wes_core.messages import stored_message
from wes_site.forecast import wording
from wes_site.simulator.forecast.confinement import confine
from wes_site.simulator.forecast.loading import load
from wes_site.simulator.forecast.play import play


class Command(BaseCommand):
    help = _("Used by serve and workers: plays the snapshot on standard input, and writes the forecast to a file.")
    requires_system_checks: Any = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("answer", type=Path)
        for name in ("--seconds", "--megabytes", "--parent"):
            parser.add_argument(name, type=int, required=True)

    def handle(self, *args: Any, answer: Path, seconds: int, megabytes: int, parent: int, **options: Any) -> None:
        deadline = time.monotonic() + seconds
        confine(megabytes, parent)
        try:
            result = play(load(sys.stdin), deadline)
        except MemoryError:
            result = {"failure": stored_message(wording.TOO_LARGE, megabytes=megabytes)}
        except Refusal as refusal:
            result = {"failure": stored_message(wording.REFUSED, cause=refusal.detail)}
        answer.write_text(json.dumps(result, default=str))
