from django.apps import AppConfig


class EngineConfig(AppConfig):
    name = "wes_site.engine"
