"""Holds all that is sent to steered vehicles in the proof's shifts to the standard's own JSON schemas.

    python -m benchmarks.vda_schemas FOLDER [--shifts 30]

FOLDER has a folder for each version, such as 2.1.0, with the `json_schemas` of github.com/VDA5050/VDA5050.
"""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import django
import jsonschema_rs
from django.core.management import call_command

os.environ["DJANGO_SETTINGS_MODULE"] = "wes_site.simulator.settings"
django.setup()

from wes_site.simulator.steered.vehicle import SimulatedVehicle  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shifts", type=int, default=30)
    options, checked, faults = parser.parse_args(), Counter[str](), Counter[str]()

    @cache
    def errors_by(version: str, topic: str) -> Callable[[Any], Any]:
        schema = json.loads((options.folder / version / f"{topic}.schema").read_text(encoding="utf-8"))
        return jsonschema_rs.Draft202012Validator(schema, validate_formats=True).iter_errors

    def receive(vehicle: SimulatedVehicle, topic: str, message: dict[str, Any]) -> None:
        checked[kind := f"{message['version']} {topic}"] += 1
        errors = errors_by(message["version"], topic)(json.loads(json.dumps(message)))
        faults.update(f"{kind}: {error.message[:200]}" for error in errors)
        unchecked(vehicle, topic, message)

    unchecked = SimulatedVehicle.receive
    with patch.object(SimulatedVehicle, "receive", receive):
        call_command("prove", only="steered", shifts=options.shifts)
    print(*(f"{count} × {kind}" for kind, count in sorted((checked + faults).items())), sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
