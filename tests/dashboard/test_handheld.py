import pytest
from playwright.sync_api import expect

from tests.dashboard.people import person
from tests.support.browser import log_in
from tests.support.server import eventually
from tests.support.sites import find, hall, lot
from wes_site.dashboard.handheld import work


def by_hand(*contents, **options):
    site = hall(*contents, **options)
    del find(site, "devices", "H1")["controller"]
    return site


class Picker:
    def __init__(self, plant):
        self.plant, self.client = plant, person("view_task", "change_step")
        self.send("presence", device="H1", presence="on")

    @property
    def job(self):
        return work.screens()[0].get("H1", {}).get("job")

    def next_job(self):
        self.plant.run_until(lambda: self.job)
        return self.job

    def send(self, what, **body):
        answer = self.client.post(f"/handheld/{what}", body, "application/json")
        return answer.json().get("code") or answer.json()["detail"]

    def finish(self, job, qty):
        return self.send("finish", msg_id=job["msg_id"], scanned=job["container_code"], qty=qty)


@pytest.fixture
def plant(open_plant):
    return open_plant(by_hand([lot("TEA", 5)], [lot("TEA", 5, day=2)]))


@pytest.fixture
def picker(plant):
    return Picker(plant)


def test_a_pick_that_is_sent_again_takes_effect_once(plant, picker):
    plant.order("SO-1", TEA=2)
    job = picker.next_job()
    assert picker.finish(job, 2) == "Picked 2 × TEA."
    assert picker.job is None
    for _before_and_after_the_engine in range(2):
        assert picker.finish(job, 2) == "This was already recorded."
        assert picker.finish(job, 1) == "already_answered"
        plant.settle()
    assert (plant.outcome("SO-1"), plant.stock("C1")) == (("COMPLETED", [2]), {"TEA": 3})
    assert [(one["by"], one["qty"]) for one in plant.events("handheld.answered")] == [("user:person-0", 2)]


def test_after_a_shortage_the_rest_comes_from_another_container(plant, picker):
    plant.order("SO-1", TEA=4)
    assert picker.finish(picker.next_job(), 1) == "Shortage recorded: 1 of 4 × TEA."
    count = picker.next_job()
    assert (count["action"], picker.finish(count, 0)) == ("COUNT", "Counted 0 × TEA.")
    rest = picker.next_job()
    assert (rest["container_code"], rest["qty"], plant.stock("C1").get("TEA", 0)) == ("C2", 3, 0)


def test_a_count_does_not_show_the_recorded_stock_and_corrects_it(plant, picker):
    plant.move("C1", kind="count")
    job = picker.next_job()
    assert (job["action"], job["qty"], picker.finish(job, 7)) == ("COUNT", None, "Counted 7 × TEA.")
    again = picker.next_job()
    assert (again["is_recount"], plant.stock("C1")) == (True, {"TEA": 5})
    picker.finish(again, 7)
    plant.settle()
    assert plant.stock("C1") == {"TEA": 7}


def test_a_barcode_is_no_count_and_an_unlikely_count_needs_confirming(plant, picker):
    plant.move("C1", kind="count")
    job = picker.next_job()
    asked = {"msg_id": job["msg_id"], "scanned": "C1"}
    for barcode in (96385074, 4006381333931):
        assert (
            picker.finish(job, barcode) == picker.send("finish", **asked, qty=barcode, is_confirmed=True) == "bad_qty"
        )
    assert picker.finish(job, 4011) == "unlikely_qty"
    plant.settle()
    assert plant.stock("C1") == {"TEA": 5}
    assert picker.send("finish", **asked, qty=4011, is_confirmed=True) == "Counted 4011 × TEA."


def test_a_count_that_finds_what_a_short_pick_wrote_off_is_not_doubted(open_plant):
    picker = Picker(plant := open_plant(by_hand([lot("NAIL", 5000)])))
    plant.order("SO-1", NAIL=2)
    picker.finish(picker.next_job(), 0)
    assert picker.finish(picker.next_job(), 4990) == "Counted 4990 × NAIL."


def test_a_held_container_is_not_scanned_out(plant, picker):
    plant.move("C1", "OUT", kind="outbound")
    plant.run_until(lambda: plant.where("C1") == "OUT")
    plant.post("/containers/C1/hold", {"reason": "Recall"})
    assert (picker.send("take", scanned="C1"), plant.where("C1")) == ("container_held", "OUT")
    assert work.at_exits() == {"containers": [["C1", "OUT", True]]}


def test_bad_answers_are_refused_and_leave_the_pick_open(plant, picker):
    plant.order("SO-1", TEA=2)
    job = picker.next_job()
    asked = {"msg_id": job["msg_id"]}
    assert picker.send("scan", **asked, scanned="C2") == "wrong_container"
    assert picker.send("finish", **asked, scanned="C2", qty=2) == "wrong_container"
    assert [picker.finish(job, qty) for qty in (3, -1, 1.5, None)] == ["bad_qty", "invalid", "invalid", "invalid"]
    assert picker.finish(job | {"msg_id": "9" * 30}, 2) == "unknown_command"
    assert picker.send("scan", **asked, scanned="c1") == ""
    picker.client = person("view_task")
    assert picker.finish(job, 2) == picker.send("take", scanned="C1") == "permission_denied"
    plant.settle()
    assert (picker.job, plant.stock("C1")) == (job, {"TEA": 5})


def test_a_handheld_with_a_controller_cannot_be_worked_from_the_page(open_plant):
    picker = Picker(plant := open_plant(hall([lot("TEA", 5)])))
    plant.order("SO-1", TEA=2)
    plant.run_until(lambda: plant.commands("PICK"))
    assert (picker.job, picker.finish(plant.commands("PICK")[0], 2)) == (None, "unknown_command")
    assert picker.client.get("/handheld?device=H1").status_code == 404


def test_a_pick_that_is_confirmed_after_its_cancel_still_leaves_the_stock_right(plant, picker):
    plant.order("SO-1", TEA=2)
    job = picker.next_job()
    plant.post("/orders/SO-1/cancel")
    plant.run(2)
    assert picker.job is None
    assert "had been taken back" in picker.finish(job, 2)
    plant.settle()
    assert (plant.stock("C1"), plant.alarms()) == ({"TEA": 3}, ["late_report"])


def test_a_missing_container_raises_one_alarm_and_changes_no_stock(plant, picker):
    plant.order("SO-1", TEA=2)
    msg_id = picker.next_job()["msg_id"]
    assert picker.send("missing", msg_id=msg_id) == "A supervisor is told that C1 is not here."
    assert picker.send("missing", msg_id=msg_id) == "This work has already ended."
    plant.settle()
    assert (len(plant.alarms()), plant.stock("C1"), picker.job) == (1, {"TEA": 5}, None)


def test_only_a_container_at_an_exit_can_be_taken(plant, picker):
    plant.move("C1", "OUT", kind="outbound")
    plant.run_until(lambda: plant.where("C1") == "OUT")
    assert work.at_exits() == {"containers": [["C1", "OUT", False]]}
    answers = [picker.send("take", scanned=code) for code in ("C2", "C9", "c1", "C1")]
    assert answers == ["not_at_exit", "unknown_container", "C1 was taken from OUT.", "C1 has already left."]
    assert (plant.where("C1"), plant.where("C2"), work.at_exits()) == (None, "A2", {"containers": []})


def test_a_picker_works_a_station_and_an_exit_with_a_scanner(server, page):
    def scan(code):
        page.keyboard.type(f"{code}\n")

    server.open(by_hand([lot("<b>TEA</b>", 5), lot("RICE", 5)], []))
    with server.controller.lock:
        del server.floor.machines["H1"]  # Or its simulated heartbeat would say that it knows of no pick.
    page.set_viewport_size({"width": 390, "height": 760})
    log_in(page, server.address, "/handheld")
    job, outcome = page.locator("#job h1"), page.locator("#outcome")
    page.get_by_role("button", name="Sign on").click()
    expect(page.get_by_text("Nothing to do just now.")).to_be_visible()

    server.order("SO-1", **{"<b>TEA</b>": 2})
    expect(job).to_have_text("2 × <b>TEA</b>", use_inner_text=True)
    scan("C2")
    expect(outcome).to_have_text("That is C2. Scan C1.")
    job.click()  # The focus leaves the field.
    scan("C1")
    confirm = page.get_by_role("button", name="Confirm the pick")
    expect(confirm).to_be_visible()
    scan("C2")
    expect(outcome).to_contain_text("Wrong product: C2")
    page.route("**/handheld/finish", lambda route: (route.fetch(), route.abort()))  # The replies are lost.
    confirm.click()
    expect(outcome).to_contain_text("Keep the goods where they are")
    eventually(lambda: server.outcome("SO-1") == ("COMPLETED", [2]))
    with page.expect_request("**/handheld/finish"):
        expect(page.get_by_text("Put the goods back")).to_be_hidden()
    expect(page.get_by_text("Put the goods back")).to_be_hidden()
    page.unroute_all(behavior="wait")
    expect(outcome).to_have_text("This was already recorded.")
    scan("C1")
    expect(outcome).to_have_text("There is no work for C1 just now.")

    server.order("SO-2", RICE=3)
    expect(job).to_have_text("3 × RICE", use_inner_text=True)
    scan("C1")
    page.get_by_role("button", name="Report a shortage").click()
    expect(page.get_by_text("How many could you pick?")).to_be_visible()
    page.keyboard.type("1\n")
    eventually(lambda: server.outcome("SO-2") == ("SHORT", [1]))
    assert server.stock("C1")["<b>TEA</b>"] == 3

    expect(page.locator("#job").get_by_role("heading", name="Count")).to_be_visible()
    scan("C1")
    expect(page.get_by_text("How many are in the container?")).to_be_visible()
    for code, refusal in (("96385074", "looks like a barcode"), ("00000123", "not a quantity"), ("4011", "far more")):
        scan(code)
        expect(outcome).to_contain_text(refusal)
    expect(page.get_by_role("button", name="Yes, there are really so many")).to_be_visible()
    page.keyboard.type("4\n")
    expect(outcome).to_contain_text("Counted 4")

    server.move("C2", "OUT", kind="outbound")
    page.get_by_role("link", name="Exits").click()
    expect(page.locator("#standing")).to_contain_text("C2")
    server.post("/containers/C2/hold", {"reason": "Recall"})
    expect(page.locator("#standing")).to_contain_text("On hold")
    scan("C2")
    expect(outcome).to_contain_text("Do not ship C2: it is on hold (Recall)")
    server.post("/containers/C2/release")
    scan("C2")
    expect(page.get_by_text("No container stands at an exit.")).to_be_visible()
    assert server.where("C2") is None
