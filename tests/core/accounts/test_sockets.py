import re
from contextlib import ExitStack

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.server import PASSWORD

SOCKETS = ["/ws/events", "/ws/floor"]
NAMES = ["leaves", "deactivated", "demoted", "new_password", "stays"]
USERS = "from django.contrib.auth.models import Group, User; from wes_core.accounts.models import Token\n"
HIRE = f"""{USERS}
for name in {NAMES}:
    user = User.objects.create(username=name, password=User.objects.get(username="admin").password)
    user.groups.add(Group.objects.get(name="viewer"))
"""
REVOKE = f"""{USERS}
Token.objects.filter(role="upstream").delete()
User.objects.filter(username="deactivated").update(is_active=False)
User.objects.filter(username="new_password").update(password="another")
User.objects.get(username="demoted").groups.clear()
"""


def log_in(server, name):
    with httpx.Client(base_url=server.address, trust_env=False, timeout=60) as browser:
        csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/admin/login/").text)[1]
        browser.post("/admin/login/", data={"username": name, "password": PASSWORD, "csrfmiddlewaretoken": csrf})
        cookie = f"sessionid={browser.cookies['sessionid']}; csrftoken={browser.cookies['csrftoken']}"
        return {"Cookie": cookie, "Origin": server.address, "X-CSRFToken": browser.cookies["csrftoken"]}


def test_whoever_loses_access_loses_their_open_sockets(server):
    server.manage("shell", "-c", HIRE)
    server.start()
    listeners = {name: log_in(server, name) for name in NAMES} | {"token": server.bearer("upstream")}
    staying = listeners.pop("stays")
    with ExitStack() as stack:
        kept = stack.enter_context(server.listen(SOCKETS[0], staying))
        lost = [stack.enter_context(server.listen(path, one)) for one in listeners.values() for path in SOCKETS]
        server.http.post("/admin/logout/", headers=listeners["leaves"])
        server.manage("shell", "-c", REVOKE)
        for socket in lost:
            with pytest.raises(ConnectionClosed, match="4401"):
                for _ in range(200):
                    socket.recv(60)
        server.order("SO-1", TEA=1)
        assert "SO-1" in kept.recv(60)
    with pytest.raises(InvalidStatus, match="403"), server.listen(SOCKETS[1], listeners["demoted"]):
        pass
