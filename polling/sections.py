from polling.serializers import CardInput, PollingInput
from polling.services import cards, setup
from wes_core.api.serializers import BoundedList
from wes_core.sections import Section

SECTIONS = {
    "polling": Section(PollingInput(), setup.load_polling),
    "cards": Section(BoundedList(CardInput()), cards.load_cards),
}
