from typing import Any

from django.contrib.auth.management.commands import createsuperuser
from django.contrib.auth.models import User

from wes_core.audit import tracking
from wes_core.management.base import TrackedCommand


class Command(TrackedCommand, createsuperuser.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        """It waits for a person's typing, so it must not hold the write lock."""
        known = set(User.objects.values_list("pk", flat=True))
        super().handle(*args, **options)
        tracking.added(User.objects.filter(is_superuser=True).exclude(pk__in=known))
