from polling.serializers import PollingInput, SiteCards
from polling.services import cards, setup
from wes_core.sections import Section

SECTIONS = {
    "polling": Section(PollingInput(), setup.load_polling),
    "cards": Section(SiteCards(), cards.load_cards),
}
