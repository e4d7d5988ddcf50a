from ordersync.serializers import OrderSourceInput
from ordersync.services import sources
from wes_core import limits
from wes_core.api.serializers import BoundedList
from wes_core.sections import Section

SECTIONS = {"order_sources": Section(BoundedList(OrderSourceInput(), limits.BATCH), sources.load)}
