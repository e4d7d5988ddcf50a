"""The site's settings."""

from typing import Any

from django.db import models
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from wes_core import limits
from wes_core.db.fields import between, validate_timezone
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.wakeups import wake_engine


class Site(models.Model):
    """The one row of settings."""

    class Policy(models.TextChoices):
        MATCHING = "matching", _("Matching: the least empty driving for the whole fleet")
        WEIGHTED = "weighted", _("Weighted: near, and not too busy")

    timezone = models.CharField(_("time zone"), max_length=64, default="UTC", validators=[validate_timezone])
    policy = models.CharField(_("dispatch policy"), max_length=30, choices=Policy, default=Policy.MATCHING)
    ack_timeout_ms = models.PositiveIntegerField(
        _("wait for an acknowledgement (ms)"), default=3000, validators=between(10, 600_000)
    )
    ack_retries = models.PositiveIntegerField(_("resends of a command"), default=3, validators=between(0, 100))
    step_timeout_s = models.FloatField(
        _("time limit of a step (s)"),
        null=True,
        blank=True,
        validators=between(0.1, 604_800),
        help_text=_("Left empty: three times the expected duration, and at least 120 s."),
    )
    sweep_interval_s = models.FloatField(_("look for overruns every (s)"), default=30, validators=between(0.1, 86_400))
    retry_limit = models.PositiveIntegerField(
        _("retries of a step"), default=3, validators=between(0, 100), help_text=_("Past these, a person decides.")
    )
    offline_after_s = models.FloatField(_("offline after (s)"), default=10, validators=between(0.1, 86_400))
    min_battery = models.FloatField(_("lowest battery for work (%)"), default=20, validators=between(0, 100))
    charge_below = models.FloatField(
        _("charge when idle below (%)"),
        default=50,
        validators=between(0, 100),
        help_text=_("A vehicle without work goes to a charger, if one is free."),
    )
    watermark = models.FloatField(
        _("watermark"),
        default=0.8,
        validators=between(0, 1),
        help_text=_("Nothing more is sent to a station or exit that is fuller than this share."),
    )
    default_exit = models.CharField(_("default exit"), max_length=limits.CODE_LENGTH, default="10080")
    count_approval_above = models.PositiveIntegerField(
        _("approve count differences above (units)"),
        null=True,
        blank=True,
        validators=between(0, limits.QUANTITY),
        help_text=_("A larger difference waits for a supervisor. Left empty: none does."),
    )
    count_every_days = models.FloatField(
        _("count each container every (days)"),
        null=True,
        blank=True,
        validators=between(0.01, 3650),
        help_text=_("In time that orders leave free, the longest uncounted first. Left empty: only when asked."),
    )
    keep_logs_days = models.PositiveIntegerField(
        _("keep events and logs (days)"), default=90, validators=between(1, 36_500)
    )
    keep_history_days = models.PositiveIntegerField(
        _("keep finished orders and archived tasks (days)"),
        null=True,
        blank=True,
        validators=between(14, 36_500),
        help_text=_("Older ones are deleted for good. Their keys stay, so none is taken twice. Left empty: for ever."),
    )
    paused = models.BooleanField(_("paused"), default=False, editable=False)
    stopped = models.BooleanField(default=False, editable=False)  # It is paused, and steered vehicles stand still.
    # Changes with the locations, paths, blocks and devices, so that each process knows when its copy of them is old.
    layout_stamp = models.CharField(max_length=32, default="", editable=False)

    class Meta:
        app_label = "core"  # Its table, permissions and admin address are stored and documented under this name.
        verbose_name = verbose_name_plural = _("site settings")
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_site")]

    def __str__(self) -> str:
        return str(_("Site settings"))


@prepared
def _sites() -> QuerySet[Site]:
    return Site.objects.all()


def current_site() -> Site:
    return next(iter(_sites()), None) or Site(id=1)


@writing()
def change_site(**values: Any) -> None:
    Site.objects.update_or_create(id=1, defaults=values)
    wake_engine()
