from django.apps import AppConfig


class SetupConfig(AppConfig):
    name = "wes_site.setup"
