from collections.abc import Iterable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Model

WRITE = ("add", "change")


def may(user: Any, actions: Iterable[str], *models: type[Model]) -> bool:
    return user.has_perms([f"{one._meta.app_label}.{act}_{one._meta.model_name}" for act in actions for one in models])


def may_view(user: Any, *models: type[Model]) -> bool:
    """As in the admin, whoever may change a thing may see it."""
    return all(may(user, ["view"], model) or may(user, ["change"], model) for model in models)


def require(is_allowed: bool) -> None:
    if not is_allowed:
        raise PermissionDenied
