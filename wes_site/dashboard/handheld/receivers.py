from typing import Any

from django.contrib.auth.signals import user_logged_out
from django.dispatch import receiver
from django.http import HttpRequest

from dispatch.fleet import pickers
from dispatch.models import SignOn
from wes_core.accounts.actors import actor


@receiver(user_logged_out)
def sign_off(request: HttpRequest, user: Any, **more: Any) -> None:
    """Or orders would go on coming to a station that nobody can work."""
    if user and (signed_on := SignOn.objects.filter(picker=actor(request))).exists():
        pickers.sign_off(signed_on, actor(request))
