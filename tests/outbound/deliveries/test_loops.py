from django_q.models import OrmQ

from tests.outbound.deliveries.vault import vault_site
from tests.support.sites import box, find
from wes_site.setup.site.loading import load_site


def test_the_first_carts_take_the_berths_the_next_the_lane_and_the_rest_stay(open_vault):
    vault = open_vault(branch=6, berths=2, spots=2)
    vault.bring(106, 101, 105, 102, 104, 103)
    assert vault.places(106, 101, 105, 102, 104, 103) == ["H1", "H2", "W1", "W2", "S104", "S103"]
    assert vault.paces(106, 101, 105, 104) == [3, 3, 2, 2]

    vault.hand_over(101)
    vault.rest()
    assert vault.places(105, 102, 104, 103) == ["H2", "W1", "W2", "S103"]


def test_sort_numbers_order_berths_and_lane_whatever_the_codes(open_vault):
    site = vault_site(berths=2, spots=2)
    for code in ("H1", "W1"):
        find(site, "locations", code)["sort_no"] = 10
    vault = open_vault(site)
    vault.bring(101, 102, 103)
    assert vault.places(101, 102, 103) == ["H2", "H1", "W2"]


def test_a_berth_that_a_cart_is_heading_for_sends_the_next_through_the_lane(open_vault):
    vault = open_vault()
    vault.call(101)
    vault.plant.settle()
    vault.bring(102)
    assert [vault.route(101), vault.route(102)] == [["H1"], ["W1", "H2"]]


def test_the_setting_sends_a_cart_straight_to_a_berth_unless_somebody_is_ahead(open_vault):
    vault = open_vault(berths=2, straight_to_berth=True)
    for number in (101, 102, 103):
        vault.bring(number)
    vault.hand_over(101)
    vault.call(104)
    vault.plant.post("/delivery/linesOutQueue")
    vault.rest()
    assert vault.route(102) == ["H2"]
    assert vault.places(103, 104) == ["H1", "W1"]


def test_a_site_without_a_lane_fills_each_berth_from_storage(open_vault):
    vault = open_vault(berths=2, spots=0)
    vault.bring(101, 102, 103)
    vault.hand_over(102)
    vault.rest()
    assert vault.route(103) == ["H2"]


def test_a_freed_berth_has_its_task_before_any_time_passes(open_vault):
    vault = open_vault(berths=2)
    vault.bring(101, 102, 103)
    vault.hand_over(102)
    vault.plant.settle()
    assert vault.route(103) == ["W1", "H2"]


def test_with_two_berths_free_the_second_cart_waits_until_the_head_is_lifted(open_vault):
    vault = open_vault(berths=2)
    vault.bring(101, 102, 103, 104)
    vault.hand_over(101)
    vault.hand_over(102)
    vault.plant.settle()
    assert [vault.route(103), vault.route(104)] == [["W1", "H1"], ["W2"]]
    vault.plant.run_until(lambda: vault.places(103) == [None], step_s=1)
    vault.plant.run(1)
    assert vault.route(104) == ["W2", "H2"]


def test_a_cart_that_was_about_to_move_up_goes_to_a_freed_berth_instead(open_vault):
    vault = open_vault(berths=2, vehicles=1)
    vault.bring(101, 102, 103, 104)
    vault.hand_over(101)
    vault.plant.run_until(lambda: vault.route(104) == ["W2", "W1"], step_s=0.25)
    vault.hand_over(102)
    vault.plant.settle()
    assert vault.route(104) == ["W2", "H2"]
    vault.rest()
    assert (vault.places(103, 104), vault.plant.events("alarm.raised")) == (["H1", "H2"], [])


def test_a_disabled_berth_is_skipped_until_it_is_enabled(open_vault):
    site = vault_site(berths=3)
    find(site, "locations", "H2")["enabled"] = find(site, "locations", "W1")["enabled"] = False
    vault = open_vault(site)
    vault.bring(101, 102, 103)
    assert [vault.route(number) for number in (101, 102, 103)] == [["H1"], ["H3"], ["W2"]]

    find(site, "locations", "H2")["enabled"] = True
    load_site(site)
    vault.plant.run(1)
    assert vault.route(103) == ["W2", "H2"]


def test_a_cart_whose_berth_is_disabled_before_it_sets_out_gets_another(open_vault):
    vault = open_vault(berths=2)
    vault.plant.post("/site/pause")
    vault.bring(101)
    find(vault.site, "locations", "H1")["enabled"] = False
    load_site(vault.site)
    vault.plant.run(1)
    vault.plant.post("/site/resume")
    vault.rest()
    assert (vault.places(101), vault.paces(101)) == (["H2"], [3])


def test_a_berth_that_other_work_uses_or_will_use_is_not_free(open_vault):
    site = vault_site(berths=3)
    site["containers"].append(box("CRATE", "H1"))
    vault = open_vault(site)
    vault.plant.move("C901", "H2")
    vault.call(101, 102)
    vault.plant.post("/delivery/linesOutQueue")
    vault.rest()
    assert vault.places(901, 101, 102) == ["H2", "H3", "W1"]


def test_a_cart_that_is_busy_elsewhere_is_waited_for(open_vault):
    vault = open_vault()
    vault.plant.move("C101", "OUT")
    vault.bring(101, 102)
    assert vault.places(101, 102) == ["H1", "H2"]


def test_branch_and_atm_share_the_berths_and_complete_apart(open_vault):
    vault = open_vault(branch=2, atm=1, berths=2)
    vault.start("atm")
    vault.bring(101, 901, 102)
    assert vault.places(101, 901, 102) == ["H1", "H2", "W1"]
    assert [message["lineType"] for message in vault.plant.events("delivery.called")] == ["branch", "atm"]
    vault.hand_over(901)
    vault.rest()
    assert [message["lineType"] for message in vault.plant.events("delivery.completed")] == ["atm", "branch"]


def test_the_api_runs_one_pass_of_either_loop(open_vault):
    vault = open_vault(berths=1)
    vault.plant.workers_run = False
    vault.bring(101, 102)
    assert vault.tasks(101) == []
    assert vault.plant.post("/delivery/linesOutQueue") == {"moved": 2}
    vault.rest()
    vault.hand_over(101)
    assert [vault.plant.post("/delivery/linesOutWait")["moved"] for _ in range(2)] == [1, 0]


def test_the_loops_outlive_a_restart_that_lost_their_jobs(open_vault):
    vault = open_vault()
    vault.call(101)
    OrmQ.objects.all().delete()
    vault.plant.restart()
    vault.plant.run(6)
    assert vault.route(101) == ["H1"]


def test_no_job_is_queued_while_no_cart_can_move(open_vault):
    vault = open_vault(berths=1, spots=1)
    vault.bring(101, 102, 103)
    vault.plant.workers_run = False
    vault.plant.run(10)
    assert not OrmQ.objects.exists()
