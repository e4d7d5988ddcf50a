"""How long after a handover the next cart has its task, on a real `serve` with simulated vehicles."""

import os
import statistics
import tempfile
import time
from datetime import datetime
from pathlib import Path

import django

from tests.outbound.deliveries.vault import lines_out, vault_site

BERTHS, HANDOVERS = 6, 20


def measure(folder: Path) -> list[float]:
    from tests.support.server import Installation, Server, eventually

    for name in ("template", "site"):
        (folder / name).mkdir()
    template = Installation(folder / "template")
    template.manage("migrate")
    roles = ("device", "supervisor")
    template.tokens = {role: template.manage("create_token", role, "--role", role).stdout.strip() for role in roles}
    server, numbers, delays = Server(folder / "site", template), range(101, 101 + BERTHS + HANDOVERS), []

    def is_at_rest() -> bool:
        time.sleep(0.5)
        return all(task["finished_at"] for task in server.all("/tasks"))

    try:
        server.open(vault_site(branch=len(numbers), berths=BERTHS), speed=1000)
        server.post("/delivery/start", {"lineType": "branch"})
        server.post("/delivery/linesOut", lines_out(*numbers))
        for number in numbers[:HANDOVERS]:
            eventually(lambda: is_at_rest() and is_at_rest())
            with server.controller.lock:
                server.floor.take_away(f"C{number}")
            line = server.post("/delivery/handover", {"lineNo": number})
            path, berth = f"/tasks?container_code=C{number + BERTHS}", line["berthNo"]
            [task] = eventually(lambda: [one for one in server.all(path) if one["end_point"] == berth])  # noqa: B023
            delay = datetime.fromisoformat(task["created_at"]) - datetime.fromisoformat(line["handedOverAt"])
            delays.append(delay.total_seconds())
    finally:
        server.remove()
        template.remove()
    return delays


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with tempfile.TemporaryDirectory() as folder:
        delays = measure(Path(folder))
    median, longest = statistics.median(delays) * 1000, max(delays) * 1000
    print(f"Handover to next task, {len(delays)} handovers: median {median:.0f} ms, longest {longest:.0f} ms")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
