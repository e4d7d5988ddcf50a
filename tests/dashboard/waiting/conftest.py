import pytest

from tests.dashboard.waiting.support import Desk
from tests.outbound.deliveries.conftest import open_vault  # noqa: F401
from tests.polling.conftest import carrier, open_cards  # noqa: F401


@pytest.fixture
def desk(client, django_user_model):
    """A logged-in administrator."""
    client.force_login(django_user_model.objects.create_superuser("mei"))
    return Desk(client)
