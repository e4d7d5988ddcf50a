from polling import cache
from tests.polling.support import CardSite
from tests.support.sites import empties
from wes_site.simulator.scenes.sim_cards import HUNGRY, MONTH_S, SUSPENDED, UNVERIFIED, SimCardsScene


def test_the_demos_month_stops_and_resumes_trackers_but_no_vehicle(open_plant):
    cache.backend().clear()
    scene, document = SimCardsScene(), empties(1, vehicles=(0, 5))
    scene.add_to(document)
    site = CardSite(open_plant(document))
    for second in range(1, MONTH_S + 25):
        scene.live_through(second % MONTH_S)
        if second % 6 == 0:
            site.run(6, step_s=6)
    scene.carrier.server.shutdown()
    stories = {}
    for change in site.events("card.status_changed"):
        stories.setdefault(change["iccid"], []).append((change["network_status"], change["by"]))
    assert stories == {
        HUNGRY: [(0, "rule"), (1, "rule")],
        UNVERIFIED: [(0, "rule")],
        SUSPENDED: [(0, "carrier"), (1, "carrier")],
    }
    assert site.events("device.held") == []
