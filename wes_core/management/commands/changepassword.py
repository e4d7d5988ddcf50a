from getpass import getuser
from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.contrib.auth.models import User
from django.utils.translation import gettext_noop

from wes_core.audit import tracking
from wes_core.management.base import TrackedCommand


class Command(TrackedCommand, changepassword.Command):
    def handle(self, *args: Any, **options: Any) -> Any:
        told = super().handle(*args, **options)
        user = User.objects.get(username=options["username"] or getuser())
        tracking.note(gettext_noop("Set a new password"), user)
        return told
