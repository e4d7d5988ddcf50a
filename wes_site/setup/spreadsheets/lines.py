from django.utils.translation import gettext_lazy as _

from outbound.deliveries.models import Line, LineType
from outbound.deliveries.serializers import LineInput
from warehouse.models import Container
from wes_site.setup.spreadsheets.columns import Column, Holds
from wes_site.setup.spreadsheets.configuration import Configuration


class Lines(Configuration):
    name, title, heading = "lines", _("Delivery lines"), _("Import delivery lines")
    about = _(
        "A row for each line. Import its handcart first, as a container with the stock. "
        "A known line changes only in the columns that the file has."
    )
    model, lists, shape = Line, [Line], LineInput
    columns = [
        Column("line_no", _("line number"), Holds.TEXT, "101", required=True, also=["line", "code"]),
        Column("line_type", _("line type"), Holds.CHOICE, "branch", choices=LineType.choices, also=["type"]),
        Column("handcart", _("handcart"), Holds.TEXT, "CART-1", refers_to=Container, also=["handcart no", "cart"]),
        Column("name", _("name"), Holds.TEXT, "North"),
        Column("active", _("active"), Holds.FLAG, "1", _("1 for yes, 0 for no.")),
    ]
