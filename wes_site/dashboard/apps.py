from django.apps import AppConfig


class DashboardConfig(AppConfig):
    name = "wes_site.dashboard"
