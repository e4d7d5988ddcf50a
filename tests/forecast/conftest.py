import json
import subprocess
import threading
from pathlib import Path

import pytest

from wes_site.forecast import services, snapshot
from wes_site.forecast.models import Forecast
from wes_site.runtime import forecaster


@pytest.fixture
def forecast(monkeypatch):
    """Plays one in its real process. The snapshot is read here, since no other process sees a test's transaction."""
    spawn = forecaster.spawn

    def run(**what_if):
        asked = services.ask(what_if, "user:test")
        forecaster.play(services.take_next(), threading.Event())
        return Forecast.objects.get(id=asked.id)

    def spawn_or_read(command, *arguments, **options):
        if command != "snapshot_open_work":
            return spawn(command, *arguments, **options)
        file = Path(options["stdin"].name).with_name("snapshot")
        file.write_text("".join(snapshot.lines(json.load(options["stdin"]))))
        return subprocess.Popen(["cat", file], stdout=subprocess.PIPE)

    monkeypatch.setattr(forecaster, "spawn", spawn_or_read)
    return run
