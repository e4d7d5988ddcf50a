from django.apps import AppConfig


class SimulatorConfig(AppConfig):
    name = "wes_site.simulator"
