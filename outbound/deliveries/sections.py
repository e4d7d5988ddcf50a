from outbound.deliveries.serializers import DeliverySettingsInput, HandcartInput, LineInput
from outbound.deliveries.services import bay, lines
from wes_core.api.serializers import BoundedList
from wes_core.sections import Section

SECTIONS: dict[str, Section] = {
    "delivery": Section(DeliverySettingsInput(), lambda values: bay.change_settings(**values)),
    "handcarts": Section(BoundedList(HandcartInput()), lines.load_handcarts),
    "lines": Section(BoundedList(LineInput()), lines.load_lines),
}
