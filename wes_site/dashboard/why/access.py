from collections.abc import Callable

from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.http import HttpResponse
from django.views.decorators.cache import never_cache

View = Callable[..., HttpResponse]


def shift_page(view: View) -> View:
    return never_cache(staff_member_required(permission_required("dispatch.view_task", raise_exception=True)(view)))
