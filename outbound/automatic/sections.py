from outbound.automatic.serializers import SECTION, AutoOutboundInput
from outbound.automatic.services import schedule
from wes_core.sections import Section

SECTIONS: dict[str, Section] = {SECTION: Section(AutoOutboundInput(), schedule.load_section)}
