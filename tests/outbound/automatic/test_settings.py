import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile

from dispatch.models import ExitRule
from outbound.automatic.models import AutomaticOutbound
from tests.outbound.automatic.sites import pallets
from wes_core.errors import BadInput
from wes_site.setup.site.loading import load_site

PAGE = "/admin/outbound/automaticoutbound"
APPSETTINGS = """\ufeff{
  // 日志, with a "quote
  "Logging": { "LogLevel": { "Default": "Information", }, },
  "ConnectionStrings": { "Main": "Server=db;Password=hunter2;Path=C:\\\\data\\\\" },
  "Urls": "http://*:5000/*,]",
  /* "AutoOutboundTask": { "Enable": false }, */
  "autoOutboundTask": {
    "enable": "True",
    "CheckIntervalSeconds": "60", // 秒
    "Remark": "night shift",
    "TargetAddresses": {
      "GW": [ "10081", 10082, /* "10083" */ ],
      "A//B": "10083",
    },
  },
}
""".replace("\n", "\r\n")


def rules():
    return {
        rule.key: [(share.exit_id, share.weight) for share in rule.shares.order_by("id")]
        for rule in ExitRule.objects.order_by("position")
    }


def upload(client, content):
    return client.post(f"{PAGE}/upload/", {"file": SimpleUploadedFile("appsettings.json", content)}, follow=True)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("10081", [("10081", 1)]),
        (10081, [("10081", 1)]),
        (["10082", 10081], [("10082", 1), ("10081", 1)]),
        (["10081", "10081", "10082"], [("10081", 2), ("10082", 1)]),
        ({"10082": 3, "10081": 1}, [("10082", 3), ("10081", 1)]),
        ([], []),
        ("", []),
        (None, []),
    ],
)
def test_the_ways_to_write_a_rules_exits(db, written, read):
    load_site(pallets([], {"GW": written}))
    assert rules() == {"GW": read}


@pytest.mark.parametrize(
    ("section", "named"),
    [
        ({"TargetAddresses": {"GW": "10099"}}, "10099, which is not an exit"),
        ({"TargetAddresses": {"GW": {"10081": 0}}}, "GW.10081 = 0"),
        ({"TargetAddresses": {"GW": [["10081"]]}}, r"GW\[0\]"),
        ({"TargetAddresses": {"GW": True}}, "GW = True"),
        ({"TargetAddresses": {"": "10081"}}, "may not be blank"),
        ({"TargetAddresses": {"GW": "10081", "GW ": "10082"}}, "GW stands twice"),
        ({"TargetAddresses": ["10081"]}, "TargetAddresses"),
        ({"CheckIntervalSeconds": 0}, "CheckIntervalSeconds = 0"),
        ({"Enabled": True}, "Enabled"),
    ],
)
def test_a_bad_section_is_named(db, section, named):
    with pytest.raises(BadInput, match=named):
        load_site(pallets([]) | {"AutoOutboundTask": section})


def test_a_section_without_targets_keeps_the_rules(db):
    load_site(pallets([], {"GW": "10081"}))
    load_site({"AutoOutboundTask": {"Enable": True}})
    assert rules() == {"GW": [("10081", 1)]}
    assert AutomaticOutbound.objects.values_list("enabled", "interval_s").get() == (True, 300)


def test_a_real_appsettings_json_loads_from_the_admin(admin_client):
    load_site(pallets([], {"OLD": "10080"}))
    assert f"{PAGE}/upload/" in admin_client.get(f"{PAGE}/", follow=True).text
    page = upload(admin_client, APPSETTINGS.encode()).text
    assert rules() == {"GW": [("10081", 1), ("10082", 1)], "A//B": [("10083", 1)]}
    assert AutomaticOutbound.objects.values_list("enabled", "interval_s").get() == (True, 60)
    assert "were ignored: Remark" in page
    assert "hunter2" not in page


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (APPSETTINGS.replace("10082", "10099").encode(), "10099, which is not an exit"),
        (APPSETTINGS.replace('"60",', '"60"').encode(), "line 10 column 5"),
        (APPSETTINGS[1:].encode("gbk"), "Save it as UTF-8"),
        (b'{"Logging": {}}', "no AutoOutboundTask section"),
        (b"[]", "no AutoOutboundTask section"),
        (b'{"AutoOutboundTask": {"Enable": true, "enable": false}}', "stands twice"),
        (b" " * (2**20 + 1), "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_says_why_and_changes_nothing(admin_client, content, told):
    load_site(pallets([], {"OLD": "10080"}))
    assert told in upload(admin_client, content).text
    assert (list(rules()), AutomaticOutbound.objects.get().enabled) == (["OLD"], False)


def test_the_upload_needs_the_right_to_change_exit_rules(db, client):
    user = User.objects.create_user("clerk", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="change_automaticoutbound"))
    client.force_login(user)
    assert upload(client, APPSETTINGS.encode()).status_code == 403


def test_it_is_switched_on_in_the_admin_which_lists_what_is_on_its_way(open_plant, admin_client):
    site = pallets([""])
    del site["AutoOutboundTask"]
    plant = open_plant(site)
    admin_client.post(f"{PAGE}/1/change/", {"enabled": "on", "interval_s": 5})
    plant.run(1)
    [shipment] = admin_client.get("/admin/outbound/shipment/?q=P1").context["cl"].result_list
    assert str(shipment) == "P1 → 10080"
