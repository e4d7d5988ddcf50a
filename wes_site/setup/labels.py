"""How people read this app's events and alarms."""

from django.utils.translation import gettext_lazy as _

from wes_core import labels

labels.register(
    events={
        "site.imported": _("Site file imported"),
        "site.loaded": _("Site file loaded"),
        "table.imported": _("Spreadsheet imported"),
    },
)
