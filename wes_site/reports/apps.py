from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "wes_site.reports"
