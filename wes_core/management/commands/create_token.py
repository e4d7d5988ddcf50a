from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from wes_core.accounts.models import Role, Token
from wes_core.accounts.tokens import issue_token
from wes_core.api.serializers import Code, validated
from wes_core.management.base import SiteCommand


class Command(SiteCommand):
    help = _("Prints a new API token. Only its hash is stored.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help=_("who will use it"))
        parser.add_argument("--role", required=True, choices=Role.values)

    def handle(self, *args: Any, name: str, role: str, **options: Any) -> None:
        self.stdout.write(issue_token(Token(name=validated(Code(), name, "name"), role=role)))
