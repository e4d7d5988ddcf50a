import pytest

from polling import cache
from tests.polling.support import CardSite, WatchedCarrier


@pytest.fixture
def carrier():
    carrier = WatchedCarrier()
    carrier.start()
    yield carrier
    carrier.server.shutdown()
    carrier.server.server_close()


@pytest.fixture
def open_cards(open_plant, carrier):
    """Takes what `WatchedCarrier.site` takes."""
    cache.backend().clear()
    return lambda *cards, **options: CardSite(open_plant(carrier.site(*cards, **options)))
