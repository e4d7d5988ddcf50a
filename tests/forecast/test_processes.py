import os
import signal
import socket
import subprocess
import sys

from tests.support.server import PROJECT, descendants, eventually, is_running
from tests.support.sites import hall, lot

TRIES = """
import os, socket, sqlite3, subprocess, sys
from wes_site.simulator.forecast.confinement import confine
confine(2048, os.getppid())
for attempt in (
    lambda: socket.socket().connect(("127.0.0.1", int(sys.argv[1]))),
    lambda: sqlite3.connect(sys.argv[2]),
    lambda: subprocess.run([sys.executable, "-V"]),
):
    try:
        attempt()
    except PermissionError:
        print("refused")
"""


def test_its_process_can_open_no_connection_other_database_or_program(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", TRIES, str(listener.getsockname()[1]), tmp_path / "site.sqlite3"]
        environment = os.environ | {"DJANGO_SETTINGS_MODULE": "wes_site.simulator.settings"}
        assert subprocess.check_output(command, cwd=PROJECT, env=environment, text=True).split() == ["refused"] * 3


def player_of(server):
    listing = subprocess.run(["ps", "-Aww", "-o", "pid=,args="], capture_output=True, text=True).stdout.splitlines()
    players = {int(line.split()[0]) for line in listing if " play_forecast " in line}
    return next(iter(players.intersection(descendants(server.process.pid))), None)


def test_a_killed_forecast_fails_and_one_that_a_restart_interrupts_is_finished(server):
    server.open(hall([lot("TEA", 9)])).post("/site/pause")
    server.order("SO-1", TEA=1)

    def status_of(forecast):
        return server.get(f"/forecasts/{forecast['forecast_id']}")["status"]

    killed, interrupted = server.post("/forecasts", {"vehicles": 2}), server.post("/forecasts")
    os.kill(eventually(lambda: player_of(server)), signal.SIGKILL)
    eventually(lambda: status_of(killed) == "FAILED")
    player = eventually(lambda: player_of(server))
    os.kill(player, signal.SIGSTOP)
    server.process.terminate()
    server.process.wait()
    assert not is_running(player)

    server.start()

    eventually(lambda: status_of(interrupted) == "DONE")
    assert server.get(f"/forecasts/{interrupted['forecast_id']}")["orders_unfinished"] == 0
    assert server.floor.finished == []
