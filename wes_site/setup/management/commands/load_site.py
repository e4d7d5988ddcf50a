from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from wes_core.files import parse_json, read_bytes
from wes_core.management.base import SiteCommand, TrackedCommand
from wes_site.setup.site.loading import load_site


class Command(TrackedCommand, SiteCommand):
    help = _("Loads a site file, all or nothing. Loading again updates the configuration only.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        sections = load_site(parse_json(read_bytes(file)))
        told = [f"{name} ({len(content)})" if isinstance(content, list) else name for name, content in sections.items()]
        self.stdout.write(_("Loaded: %(sections)s.") % {"sections": ", ".join(told) or _("nothing")})
