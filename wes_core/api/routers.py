from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from rest_framework.routers import SimpleRouter


class Router(SimpleRouter):
    """Tries `orders/{id}/cancel` before `orders/{id}`, whose id may itself hold slashes."""

    routes = [SimpleRouter.routes[position] for position in (0, 1, 3, 2)]

    def __init__(self) -> None:
        super().__init__(trailing_slash=False)

    def get_urls(self) -> list[Any]:
        urls: list[Any] = super().get_urls()
        by_name = {url.name: url for url in urls}
        for _prefix, viewset, basename in self.registry:
            actions: list[Any] = viewset.get_extra_actions()
            for action in [one for one in actions if one.detail]:
                url, record = by_name[f"{basename}-{action.url_name}"], by_name[f"{basename}-detail"]
                url.callback = _or_the_record(url.callback, record.callback, action.url_path)
        return urls


def _or_the_record(action: Any, record: Any, name: str) -> Callable[..., HttpResponse]:
    """An id may end in an action's name, as the order `x/cancel` does."""

    @wraps(action)
    def view(request: HttpRequest, **lookup: str) -> HttpResponse:
        method, answer = str(request.method).lower(), action(request, **lookup)
        if method in record.actions and (method not in action.actions or answer.status_code == 404):
            whole = record(request, **{field: f"{key}/{name}" for field, key in lookup.items()})
            return answer if whole.status_code == 404 else whole
        return answer

    return view
