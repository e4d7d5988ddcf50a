"""Who may see the shift pages."""

from collections.abc import Callable
from typing import Any

from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.views.decorators.cache import never_cache

from wes_core.accounts.groups import SEE_THE_FLOOR


def shift_page(view: Callable[..., Any]) -> Callable[..., Any]:
    return never_cache(staff_member_required(permission_required(SEE_THE_FLOOR, raise_exception=True)(view)))
