from django.db import models
from django.utils.translation import gettext_lazy as _

from dispatch.models.devices import Device


class SignOn(models.Model):
    """Who works with a handheld from the station page. Without one, that handheld gets no work."""

    device = models.OneToOneField(Device, models.CASCADE, primary_key=True, related_name="+", verbose_name=_("device"))
    picker = models.CharField(_("picker"), max_length=200)
    on_break = models.BooleanField(_("on a break"), default=False)
    since = models.DateTimeField(_("since"))

    class Meta:
        verbose_name = _("signed-on picker")
        verbose_name_plural = _("signed-on pickers")

    def __str__(self) -> str:
        return str(self.device_id)
