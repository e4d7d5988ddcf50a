import pytest

from tests.outbound.deliveries.vault import Vault, vault_site


@pytest.fixture
def open_vault(open_plant):
    def opened(site=None, started=True, **options):
        site = site or vault_site(**options)
        vault = Vault(open_plant(site), site)
        if started:
            vault.start()
        return vault

    return opened
