from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from dispatch.models import Controller, Device
from tests.support.sites import empties
from wes_core.accounts.models import Token
from wes_site.setup.check.findings import check_site
from wes_site.simulator.floor import Fate


def create_token(*options):
    call_command("create_token", "fleet", "--role", "device", *options, stdout=(printed := StringIO()))
    return printed.getvalue().strip()


def add_controller():
    Device.objects.filter(code="V1").update(controller=Controller.objects.create(code="other", url="http://other"))


def rejections(plant, secret, *reports):
    plant.tokens["given"] = secret
    return [one["code"] for one in plant.call("POST", "/reports", {"reports": reports}, "given").json()["rejected"]]


def test_a_token_reports_only_for_its_own_controller(open_plant):
    plant = open_plant(empties(1))
    first = create_token()
    add_controller()
    second, task = create_token("--controller", "other"), plant.move("C1", "B1")
    plant.doom(Fate.STALL)
    plant.settle()
    finished = {"device_code": "V1", "type": "finished", "msg_id": plant.commands()[0]["msg_id"]}
    assert rejections(plant, first, finished, {"device_code": "V1", "type": "heartbeat"}) == ["wrong_controller"] * 2
    plant.settle()
    assert plant.status(task) != "COMPLETED"
    assert rejections(plant, second, finished) == []
    plant.settle()
    assert plant.status(task) == "COMPLETED"


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ([], "The site has: other"),
        (["--controller", "typo"], "typo"),
        (["--controller", "other", "--role", "upstream"], "Only"),
    ],
)
def test_a_token_whose_controllers_are_unclear_is_refused(open_plant, options, told):
    open_plant(empties(1))
    add_controller()
    with pytest.raises(CommandError, match=told):
        create_token(*options)


def test_an_unbound_token_keeps_working_is_pointed_out_and_can_be_bound(open_plant, admin_client):
    plant, beat = open_plant(empties(1)), {"device_code": "V1", "type": "heartbeat"}
    own = Controller.objects.get().code
    add_controller()
    assert rejections(plant, plant.tokens["device"], beat) == []
    assert "unbound_token" in [finding.code for finding in check_site()]
    page = f"/admin/core/token/{Token.objects.get(role='device').pk}/change/"
    assert 'value="other"' in admin_client.get(page).text
    assert admin_client.post(page, {"controllers": [own]}).status_code == 302
    assert rejections(plant, plant.tokens["device"], beat) == ["wrong_controller"]
    assert "unbound_token" not in [finding.code for finding in check_site()]
