from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from dispatch.fleet import tokens
from wes_core.accounts.models import Role, Token
from wes_core.api.serializers import Code, validated
from wes_core.management.base import SiteCommand, TrackedCommand


class Command(TrackedCommand, SiteCommand):
    help = _("Prints a new API token. Only its hash is stored.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help=_("who will use it"))
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument(
            "--controller",
            action="append",
            default=[],
            metavar="CODE",
            help=_(
                "whose devices a device token reports for; repeat it for several, or leave it out on a site with one"
            ),
        )

    def handle(self, *args: Any, name: str, role: str, controller: list[str], **options: Any) -> None:
        self.stdout.write(tokens.issue(Token(name=validated(Code(), name, "name"), role=role), controller))
