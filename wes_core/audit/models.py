from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _


class AuditEntry(models.Model):
    """It holds names and not links, so that it outlives both the user and the record."""

    at = models.DateTimeField(_("time"))
    by = models.CharField(_("who"), max_length=200, db_index=True)
    # In English, and translated when it is read. So are the labels in `changes`.
    action = models.TextField(_("action"))
    model = models.CharField(_("kind of record"), max_length=100, blank=True)
    key = models.CharField(max_length=200, blank=True, db_index=True)
    name = models.TextField(_("record"), blank=True)
    changes = models.JSONField(_("details"), default=list)

    class Meta:
        verbose_name = _("logged change")
        verbose_name_plural = _("log of changes")
        default_permissions = ["view"]

    def __str__(self) -> str:
        return f"{gettext(self.action)} {self.name}".strip()
