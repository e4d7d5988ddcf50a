from wes_site.core import limits
from wes_site.core.sections import Section
from wes_site.core.serializers import Several
from wes_site.events.webhooks.serializers import SiteSubscriptionInput
from wes_site.events.webhooks.services import subscriptions

SECTIONS = {"webhooks": Section(Several(SiteSubscriptionInput(), limits.BATCH), subscriptions.load)}
