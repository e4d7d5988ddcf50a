import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management.base import CommandError
from django.utils.translation import gettext as _

from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.steered.floor import VehicleFloor


@contextmanager
def tracing(floor: SimulatedFloor, path: Path | None) -> Iterator[None]:
    """Writes a JSON line for each path that a steered vehicle drives meanwhile."""
    if not path:
        yield
        return
    if not isinstance(floor, VehicleFloor):
        raise CommandError(_("Only steered vehicles leave a trace, and this site has none."))
    try:
        with path.open("w", encoding="utf-8") as file:
            floor.trace = lambda drive: print(json.dumps(drive), file=file)
            yield
    except OSError as error:
        raise CommandError(_("The trace cannot be written: %(cause)s") % {"cause": error}) from None
