from django.apps import AppConfig


class DashboardConfig(AppConfig):
    name = "wes_site.dashboard"

    def ready(self) -> None:
        from wes_site.dashboard.handheld import receivers  # noqa: F401
