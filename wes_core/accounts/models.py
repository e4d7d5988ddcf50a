from django.db import models
from django.utils.translation import gettext_lazy as _

from wes_core import limits
from wes_core.db.fields import validate_code


class ReadyGroup(models.Model):
    """What a ready-made group has been given so far, so that nothing a site took away is given again."""

    name = models.CharField(_("made as"), primary_key=True, max_length=30)
    group = models.OneToOneField("auth.Group", models.SET_NULL, null=True, related_name="+", verbose_name=_("group"))
    given = models.JSONField(default=list)

    class Meta:
        verbose_name = _("ready-made group")
        verbose_name_plural = _("ready-made groups")
        default_permissions = ["view"]

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    UPSTREAM = "upstream", _("Upstream system")
    DEVICE = "device", _("Device controller")
    SUPERVISOR = "supervisor", _("Supervisor")


class Token(models.Model):
    name = models.CharField(_("name"), max_length=limits.CODE_LENGTH, validators=[validate_code])
    role = models.CharField(_("role"), max_length=20, choices=Role)
    # The codes of the controllers for whose devices it may report. Null: any.
    controllers = models.JSONField(_("controllers"), null=True, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name
