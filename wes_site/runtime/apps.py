from django.apps import AppConfig


class RuntimeConfig(AppConfig):
    name = "wes_site.runtime"
