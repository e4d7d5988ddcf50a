from rest_framework.routers import SimpleRouter


class Router(SimpleRouter):
    """Tries `orders/{id}/cancel` before `orders/{id}`, whose id may itself hold slashes."""

    routes = [SimpleRouter.routes[position] for position in (0, 1, 3, 2)]

    def __init__(self) -> None:
        super().__init__(trailing_slash=False)
