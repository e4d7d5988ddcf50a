from outbound.orders.serializers import GroupInput
from outbound.orders.services import groups
from wes_core.api.serializers import BoundedList
from wes_core.sections import Section

SECTIONS: dict[str, Section] = {"order_groups": Section(BoundedList(GroupInput()), groups.store)}
