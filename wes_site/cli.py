"""The entry point behind `manage.py` and `wes`."""

import os
import sys
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

SCRATCH_COMMANDS = ("demo", "play_forecast", "prove", "simulate")


def main() -> None:
    os.umask(0o077)  # The data folder holds the secret key and the controllers' tokens.
    if len(sys.argv) > 1 and sys.argv[1] in SCRATCH_COMMANDS:
        os.environ["DJANGO_SETTINGS_MODULE"] = "wes_site.simulator.settings"
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "wes_site.settings")
    try:
        import_module(os.environ["DJANGO_SETTINGS_MODULE"])  # Django would hide the cause behind "Unknown command".
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    execute_from_command_line(sys.argv)
