"""How people read this app's events and alarms."""

from django.utils.translation import gettext_lazy as _

from wes_core import labels

labels.register(
    events={
        "handheld.answered": _("Answered on a handheld"),
    },
)
