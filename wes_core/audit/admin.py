from django.apps import apps
from django.contrib import admin
from django.db.models import Q
from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from wes_core.adminkit import HistoryAdmin, facts, person, state_filter
from wes_core.audit.changes import translated_value
from wes_core.audit.models import AuditEntry

ACTIONS = {"Added": _("Added"), "Changed": _("Changed"), "Deleted": _("Deleted")}


@admin.register(AuditEntry)
class AuditEntryAdmin(HistoryAdmin):
    list_display = ["at", "who", "what", "record", "details"]
    fields = [("at", "who"), ("what", "record"), "details"]
    list_filter = [
        state_filter(
            "kind",
            _("action"),
            {word.lower(): (label, Q(action=word)) for word, label in ACTIONS.items()}
            | {"other": (_("Manual actions"), ~Q(action__in=ACTIONS))},
        ),
        "at",
    ]
    search_fields = ["by", "name", "action"]
    search_help_text = _("Person or record")
    who = person("by", _("who"))

    @admin.display(description=_("action"))
    def what(self, entry: AuditEntry) -> str:
        return gettext(entry.action)

    @admin.display(description=_("record"))
    def record(self, entry: AuditEntry) -> str:
        try:
            options = apps.get_model(entry.model)._meta
        except (LookupError, ValueError):
            return entry.name
        kind = str(capfirst(options.verbose_name))
        is_the_one_row = options.verbose_name == options.verbose_name_plural and entry.key == "1"
        return kind if is_the_one_row else f"{kind}: {entry.name}"

    @admin.display(description=_("details"))
    def details(self, entry: AuditEntry) -> str:
        return facts(
            (
                gettext(change["label"]),
                " → ".join(translated_value(change[when]) for when in ("old", "new") if when in change),
            )
            for change in entry.changes
        )
