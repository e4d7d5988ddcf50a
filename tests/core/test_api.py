import pytest
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from tests.support.sites import empties
from wes_core import clock, ids
from wes_core.accounts.models import Token


@pytest.fixture
def plant(open_plant):
    return open_plant(empties(3))


@pytest.fixture
def schema(client, db):
    return client.get("/api/v1/schema?format=json").json()


def calls_in(schema):
    return [(method.upper(), path.removeprefix("/api/v1")) for path, item in schema["paths"].items() for method in item]


def test_the_schema_is_valid_and_made_without_warnings(schema):
    validate_schema(schema)
    assert not GENERATOR_STATS
    assert {("POST", "/orders"), ("POST", "/tasks/{task_id}/cancel"), ("POST", "/reports")} <= set(calls_in(schema))


def test_every_call_needs_a_token_and_a_device_token_opens_only_reports(plant, client, schema):
    for method, path in calls_in(schema):
        for header in ({}, {"Authorization": "Bearer wes_wrong"}, {"Authorization": "Bearer"}, {"Authorization": "ÿ"}):
            answer = client.generic(method, f"/api/v1{path}", headers=header)
            assert (answer.status_code, answer["Content-Type"]) == (401, "application/problem+json"), path
        assert (plant.call(method, path, role="device").status_code == 403) == (path != "/reports"), path


@pytest.mark.parametrize(
    "path", ["/reports", "/site/pause", "/site/resume", "/devices/V1/pause", "/containers/C1/locate", "/tasks/1/settle"]
)
def test_an_upstream_token_cannot_act_as_a_device_or_a_supervisor(plant, path):
    assert plant.refusal(path, role="upstream") == (403, "permission_denied")


def test_only_a_tokens_hash_is_stored(plant):
    assert not any(secret in str(row) for secret in plant.tokens.values() for row in Token.objects.values())


@pytest.mark.parametrize(
    "body", [b"{", b"null", b"7", b'"x"', b"[[]]", b"[" * 50_000, b"\xff\xfe\xfd", b"9" * 5000], ids=range(8)
)
def test_no_body_makes_any_call_fail(plant, schema, body):
    task = plant.move("C1", "B1")
    for method, path in calls_in(schema):
        answer = plant.call(method, path.replace("{task_id}", task).replace("{code}", "C1"), body)
        assert answer.status_code < 500, path


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *((f"/tasks/{key}", 404) for key in ("1", "x", "9" * 19, "9" * 5000, "²", "-1")),
        ("/orders/a%00b", 400),
        ("/orders/", 404),
        ("/nothing", 404),
        *((f"/tasks?{query}", 400) for query in ("limit=0", "limit=1001", "after=x", "status=DONE", "ref=%00")),
        ("/events?after=" + "9" * 30, 400),
        ("/alarms?open=maybe", 400),
        ("/alarms?task_id=" + "9" * 30, 400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_address_gets_a_problem_with_a_code(plant, path, status):
    answer = plant.call("GET", path)
    assert (answer.status_code, answer.json()["status"], bool(answer.json()["code"])) == (status, status, True)


def test_following_next_reads_every_row_once(plant):
    page, codes = plant.get("/containers?limit=2"), []
    codes += [row["code"] for row in page["results"]]
    page = plant.get(page["next"].partition("/api/v1")[2])
    assert (codes + [row["code"] for row in page["results"]], page["next"]) == (["C1", "C2", "C3"], None)


def test_events_are_numbered_without_gaps_even_after_a_refusal(plant):
    plant.move("C1", "B1")
    assert plant.refusal("/containers", [{"code": f"N{n}", "location": "IN"} for n in range(3)])[0] == 409
    plant.finish()
    numbers = [event["seq"] for event in plant.all("/events?after=0")]
    assert numbers == list(range(1, len(numbers) + 1))
    assert plant.get("/events?after=3")["results"][0]["seq"] == 4


def test_task_ids_tell_the_time_and_rise_even_when_the_clock_is_set_back(plant):
    first = int(plant.move("C1", "B1"))
    assert first == ids.first_at(clock.now())
    plant.time.time = plant.time.time.replace(year=2025)
    assert int(plant.move("C2", "B2")) == first + 1
