from polling.serializers import CardInput, PollingInput
from polling.services import cards, setup
from wes_site.core.sections import Section
from wes_site.core.serializers import Several

SECTIONS = {
    "polling": Section(PollingInput(), setup.load_polling),
    "cards": Section(Several(CardInput()), cards.load_cards),
}
