from wes_core import limits
from wes_core.api.serializers import BoundedList
from wes_core.events.webhooks.serializers import SubscriptionInput
from wes_core.events.webhooks.services import subscriptions
from wes_core.sections import Section

SECTIONS = {"webhooks": Section(BoundedList(SubscriptionInput(), limits.BATCH), subscriptions.load)}
