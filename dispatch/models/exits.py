from django.db import models
from django.utils.translation import gettext_lazy as _

from warehouse.models import Kind, Location
from wes_core import limits
from wes_core.db.fields import between, validate_code


class ExitRule(models.Model):
    key = models.CharField(
        _("roadway key"),
        max_length=limits.CODE_LENGTH,
        unique=True,
        validators=[validate_code],
        help_text=_("The rule applies to a container whose roadway contains this."),
    )
    position = models.IntegerField(_("position"), default=0, help_text=_("The first rule that fits applies."))

    logged_rows = ("shares",)

    class Meta:
        verbose_name = _("exit rule")
        verbose_name_plural = _("exit rules")

    def __str__(self) -> str:
        return self.key


class ExitShare(models.Model):
    """One of a rule's exits, with its place in the rotation."""

    rule = models.ForeignKey(ExitRule, models.CASCADE, related_name="shares", db_index=False, verbose_name=_("rule"))
    exit = models.ForeignKey(
        Location, models.PROTECT, related_name="+", limit_choices_to={"kind": Kind.EXIT}, verbose_name=_("exit")
    )
    weight = models.PositiveIntegerField(_("weight"), default=1, validators=between(1, 1000))
    credit = models.IntegerField(default=0, editable=False)
    tasks = models.PositiveBigIntegerField(_("tasks so far"), default=0, editable=False)

    class Meta:
        verbose_name = _("exit of a rule")
        verbose_name_plural = _("exits of rules")
        constraints = [models.UniqueConstraint(fields=["rule", "exit"], name="one_share_per_exit")]

    def __str__(self) -> str:
        return f"{self.exit_id} · {self.weight}"
