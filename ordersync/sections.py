from ordersync.serializers import OrderSourceInput
from ordersync.services import sources
from wes_site.core import limits
from wes_site.core.sections import Section
from wes_site.core.serializers import Several

SECTIONS = {"order_sources": Section(Several(OrderSourceInput(), limits.BATCH), sources.load)}
