import json
import re
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import jmespath
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from ordersync.rules import slicing, templates, times
from wes_core import limits
from wes_core.db.fields import between, code_key, validate_code, validate_timezone
from wes_core.events.webhooks.credentials import validate_plain_url

DAY_S = 86_400
MOST_PARTS = 64


def validate_path(expression: str) -> None:
    try:
        jmespath.compile(expression)
    except (ValueError, RecursionError):
        raise ValidationError(_("Enter a JMESPath expression, such as data.orders."), code="invalid") from None


def validate_time_format(form: str) -> None:
    try:
        is_sound = times.is_exact(form)
    except (ValueError, re.error):
        is_sound = False
    if not is_sound:
        message = _("Enter iso, epoch_s, epoch_ms, or a pattern with date and time such as %(example)s.")
        raise ValidationError(message % {"example": "%Y-%m-%d %H:%M:%S"}, code="invalid")


def validate_template(template: str) -> None:
    try:
        # Writing it again finds what cannot be sent, such as NaN or half of a surrogate pair.
        is_object = json.dumps(json.loads(template), allow_nan=False, ensure_ascii=False).encode().startswith(b"{")
    except (ValueError, RecursionError):
        is_object = False
    if not is_object or not templates.placeholders(template) >= {"from", "to"}:
        raise ValidationError(_("Enter a JSON object that has {from} and {to} in its strings."), code="invalid")


def _text(
    name: Any, default: str, *validators: Any, blank: bool = False, hint: Any = ""
) -> "models.CharField[str, str]":
    return models.CharField(name, max_length=200, default=default, blank=blank, validators=validators, help_text=hint)


def _path(name: Any, default: str, blank: bool = False, hint: Any = "") -> "models.CharField[str, str]":
    return _text(name, default, validate_path, blank=blank, hint=hint)


def _seconds(name: Any, default: int, hint: Any) -> "models.PositiveIntegerField[int, int]":
    return models.PositiveIntegerField(name, default=default, validators=between(0, 31 * DAY_S), help_text=hint)


class Paging(models.TextChoices):
    CURSOR = "cursor", _("By cursor")
    PAGE = "page", _("By page number")
    OFFSET = "offset", _("By offset")
    LINK = "link", _("By Link header")
    URL = "url", _("By an address in the reply")
    NONE = "none", _("All in one reply")


NUMBERED = (Paging.PAGE, Paging.OFFSET)


class Method(models.TextChoices):
    GET = "GET", _("GET with a query")
    POST = "POST", _("POST with a JSON body")


class OrderSource(models.Model):
    code = code_key()
    url = models.CharField(_("address"), max_length=limits.TEXT_LENGTH, validators=[validate_plain_url])
    enabled = models.BooleanField(_("enabled"), default=True)
    id_prefix = models.CharField(
        _("id prefix"),
        max_length=30,
        blank=True,
        default="",
        validators=[validate_code],
        help_text=_("Put before each order's id, to keep two sources apart."),
    )

    start_at = models.DateTimeField(_("start"), help_text=_("Orders last changed before this are left out."))
    slice_s = models.PositiveIntegerField(_("slice length (s)"), validators=between(1, 366 * DAY_S))
    parts = models.PositiveSmallIntegerField(_("parts of a slice"), validators=between(1, MOST_PARTS))
    lag_s = _seconds(_("stay behind now by (s)"), 30, _("Allows for the source's clock and its slow commits."))
    overlap_s = _seconds(_("overlap (s)"), 300, _("Read again before each slice, for rows that committed late."))
    every_s = models.FloatField(
        _("trigger every (s)"),
        default=60,
        null=True,
        blank=True,
        validators=between(0.1, 31 * DAY_S),
        help_text=_("Left empty, it runs only when triggered."),
    )
    alarm_after_s = _seconds(_("alarm when late by (s)"), 900, _("Beyond the lag that these settings explain."))

    auth_header = _text(
        _("auth header"), "Authorization", RegexValidator(r"\A[A-Za-z0-9_-]+\Z", _("Enter a header's name."))
    )
    auth_value = models.CharField(
        _("auth value"),
        max_length=4000,
        blank=True,
        default="",
        validators=[RegexValidator(r"\A[ -~]*\Z", _("A header's value is one line of ASCII."))],
    )
    method = models.CharField(_("method"), max_length=4, choices=Method, default=Method.GET)
    request_template = models.TextField(
        _("request template"),
        max_length=10_000,
        blank=True,
        default="",
        validators=[validate_template],
        help_text=_(
            "The query or the body as a JSON object, with {from}, {to} and {page}. Left empty, the parameters below "
            "are sent."
        ),
    )
    from_param = _text(_("parameter for the start"), "from")
    to_param = _text(_("parameter for the end"), "to")
    time_format = _text(
        _("time format"), times.ISO, validate_time_format, hint=_("iso, epoch_s, epoch_ms or a strftime pattern.")
    )
    timezone = _text(_("time zone"), "UTC", validate_timezone, hint=_("Also for times that come without an offset."))
    paging = models.CharField(_("paging"), max_length=10, choices=Paging, default=Paging.CURSOR)
    page_param = _text(_("paging parameter"), "", blank=True, hint=_("Left empty: cursor, page or offset."))
    first_page = models.PositiveSmallIntegerField(_("number of the first page"), default=1, validators=between(0, 1))

    orders_path = _path(_("list of orders"), "orders")
    next_path = _path(_("next cursor or address"), "next")
    more_path = _path(_("there are more pages"), "", True, _("Left empty, numbered pages end with an empty one."))
    total_path = _path(_("number of orders on all pages"), "", True)
    error_path = _path(
        _("error"), "error || errors", True, _("A reply with a value here has failed, even with status 200.")
    )
    row_per_line = models.BooleanField(
        _("one row for each line"), default=False, help_text=_("The rows of an order are gathered in its field rows.")
    )
    order_id_path = _path(_("order id"), "order_id")
    updated_at_path = _path(_("time of last change"), "updated_at")
    updated_at_format = _text(
        _("format of that time"), "", validate_time_format, blank=True, hint=_("Left empty: as in the request.")
    )
    canceled_path = _path(_("cancelled"), "canceled", True, _("For example: status == 'VOID'"))
    hold_path = _path(_("not to be shipped yet"), "", True, _("For example: status == 'UNPAID'"))
    shipped_path = _path(_("already shipped"), "", True)
    priority_path = _path(_("priority"), "priority", True)
    end_point_path = _path(_("end point"), "end_point", True)
    on_short_path = _path(_("if short"), "on_short", True, _("For example: 'ship_partial'"))
    due_at_path = _path(_("due time"), "due_at", True)
    release_at_path = _path(_("release time"), "release_at", True)
    group_path = _path(_("order group"), "group", True, _("For example: shipping.carrier"))
    attributes_path = _path(_("attributes"), "", True, _("For example: {carrier: shipping.carrier}"))
    lines_path = _path(_("list of lines"), "lines")
    sku_path = _path(_("SKU of a line"), "sku")
    qty_path = _path(_("quantity of a line"), "qty")
    shipped_qty_path = _path(_("shipped quantity of a line"), "", True)
    batch_path = _path(_("batch of a line"), "batch", True)
    line_ref_path = _path(_("upstream number of a line"), "line_ref", True)
    line_attributes_path = _path(_("attributes of a line"), "", True)

    # The end of the last finished slice.
    finished_until = models.DateTimeField(null=True, editable=False)
    next_trigger_at = models.DateTimeField(null=True, editable=False)
    # The source asked, by Retry-After, not to be called before this.
    quiet_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("order source")
        verbose_name_plural = _("order sources")

    def __str__(self) -> str:
        return self.code

    @property
    def plan(self) -> slicing.Schedule:
        return slicing.Schedule(
            self.start_at, self.slice_s, self.lag_s, self.overlap_s, times.resolution(self.time_format)
        )

    @property
    def has_auth_in_body(self) -> bool:
        return "auth" in templates.placeholders(self.request_template)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def synced_until(self) -> datetime:
        return self.finished_until or self.start_at

    def is_quiet(self, now: datetime) -> bool:
        return bool(self.quiet_until and self.quiet_until > now)

    def lag(self, now: datetime) -> timedelta:
        return timedelta(seconds=max(0, int((now - self.synced_until).total_seconds())))
