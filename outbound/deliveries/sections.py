from outbound.deliveries.serializers import DeliverySettingsInput, LineInput
from outbound.deliveries.services import bay, lines
from wes_site.core.sections import Section
from wes_site.core.serializers import Several

SECTIONS: dict[str, Section] = {
    "delivery": Section(DeliverySettingsInput(), lambda values: bay.change_settings(**values)),
    "lines": Section(Several(LineInput()), lines.load_lines),
}
