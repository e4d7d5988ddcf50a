from django.db import models
from django.utils.translation import gettext_lazy as _

import wes_core.accounts.models
import wes_core.audit.models  # noqa: F401  # They belong to this app.


class Pulse(models.Model):
    """When a part of the system that runs in another process last showed that it works."""

    name = models.CharField(_("name"), primary_key=True, max_length=30)
    at = models.DateTimeField(_("time"))

    class Meta:
        verbose_name = _("sign of life")
        verbose_name_plural = _("signs of life")

    def __str__(self) -> str:
        return self.name
