from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from warehouse import site  # noqa: F401  # Registers its model.
from warehouse.counts import models as counts  # noqa: F401
from warehouse.products import models as products  # noqa: F401
from wes_core import limits
from wes_core.db.fields import between, code_key, optional_text


class Kind(models.TextChoices):
    STORAGE = "storage", _("Storage slot")
    STATION = "station", _("Picking station")
    EXIT = "exit", _("Exit")
    ENTRY = "entry", _("Entry")
    BERTH = "berth", _("Berth")
    WAITING = "waiting", _("Waiting spot")
    TRANSFER = "transfer", _("Transfer point")
    CHARGER = "charger", _("Charger")
    PARKING = "parking", _("Parking place")
    WAYPOINT = "waypoint", _("Waypoint")


def _vehicle_rules() -> models.JSONField:
    return models.JSONField(
        _("vehicle rules"),
        default=list,
        blank=True,
        help_text=_("Which types of vehicle may come here, and what they must observe. Left empty: all, and nothing."),
    )


def container_types_field() -> models.JSONField:
    return models.JSONField(
        _("container types"), default=list, blank=True, help_text=_("The types that it takes. Left empty: all.")
    )


class Location(models.Model):
    code = code_key()
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    x = models.FloatField(_("x (m)"), validators=between(-limits.METRES, limits.METRES))
    y = models.FloatField(_("y (m)"), validators=between(-limits.METRES, limits.METRES))
    level = models.IntegerField(_("level"), default=0, validators=between(-1000, 1000))
    capacity = models.PositiveIntegerField(_("capacity"), default=1, validators=between(1, 1_000_000))
    zone = optional_text(_("zone"))
    roadway = optional_text(_("roadway"))
    behind = models.OneToOneField(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("behind"),
        help_text=_("For the rear slot of a double-deep pair: the front slot."),
    )
    sort_no = models.IntegerField(_("sort number"), default=0, validators=between(-1_000_000, 1_000_000))
    enabled = models.BooleanField(_("enabled"), default=True, help_text=_("Nothing is sent to a disabled location."))
    slots = models.PositiveSmallIntegerField(
        _("wall slots"),
        default=12,
        blank=True,
        validators=between(1, 500),
        help_text=_("For a station: how many orders may be part-picked there at once."),
    )
    needs_totes = models.BooleanField(
        _("needs totes"), default=False, help_text=_("For a station: goods go into a tote that has been scanned.")
    )
    keeps_vehicle = models.BooleanField(
        _("keeps the vehicle"),
        default=False,
        help_text=_("For a station: the vehicle that brings a rack stays under it, and takes it away again."),
    )
    put_commands = models.BooleanField(
        _("takes PUT commands"),
        default=False,
        help_text=_("For a station: its handhelds' controller can have goods put back with the command PUT."),
    )
    map_id = models.CharField(
        _("map"),
        max_length=limits.CODE_LENGTH,
        blank=True,
        default="",
        help_text=_("The id of the vehicles' map. Left empty: the level."),
    )
    theta = models.FloatField(
        _("orientation (rad)"), null=True, blank=True, help_text=_("How a vehicle stands here. Left empty: any way.")
    )
    height = models.FloatField(
        _("height (m)"),
        null=True,
        blank=True,
        validators=between(0, limits.METRES),
        help_text=_("At which a load is picked up and set down."),
    )
    nodes = models.JSONField(
        _("served from"),
        default=list,
        blank=True,
        help_text=_("The locations at which a vehicle stands to serve this one. Left empty: itself."),
    )
    vehicle_rules = _vehicle_rules()
    container_types = container_types_field()

    class Meta:
        verbose_name = _("location")
        verbose_name_plural = _("locations")

    def __str__(self) -> str:
        return self.code


class Path(models.Model):
    start = models.ForeignKey(Location, models.CASCADE, related_name="+", verbose_name=_("from"), db_index=False)
    end = models.ForeignKey(Location, models.CASCADE, related_name="+", verbose_name=_("to"))
    one_way = models.BooleanField(_("one way"), default=False)
    length = models.FloatField(
        _("length (m)"),
        null=True,
        blank=True,
        validators=between(0, limits.METRES),
        help_text=_("Left empty: the straight line."),
    )
    vehicle_rules = _vehicle_rules()

    class Meta:
        verbose_name = _("path")
        verbose_name_plural = _("paths")
        constraints = [models.UniqueConstraint(fields=["start", "end"], name="one_path_between")]

    def __str__(self) -> str:
        return f"{self.start_id} {'→' if self.one_way else '↔'} {self.end_id}"

    def clean(self) -> None:
        if self.start_id and self.start_id == self.end_id:
            raise ValidationError(_("A path joins two different locations."))


class Block(models.Model):
    """A location, a zone or the path between two locations that work must go around."""

    location = optional_text(_("location"))
    zone = optional_text(_("zone"))
    path_from = optional_text(_("path from"))
    path_to = optional_text(_("path to"))
    reason = models.CharField(_("reason"), max_length=limits.TEXT_LENGTH, blank=True)
    # A device found the location otherwise than recorded. Vehicles may still pass.
    awaits_check = models.BooleanField(_("awaits a check"), default=False, editable=False)
    by = models.CharField(_("by"), max_length=200, editable=False)
    at = models.DateTimeField(_("since"), editable=False)

    class Meta:
        verbose_name = _("block")
        verbose_name_plural = _("blocks")

    def __str__(self) -> str:
        return self.location or self.zone or f"{self.path_from} ↔ {self.path_to}"


class Container(models.Model):
    """It is at a location, or on a device, or has left. With none of the three, nobody knows where it is."""

    code = code_key()
    location = models.ForeignKey(
        Location, models.PROTECT, null=True, blank=True, related_name="containers", verbose_name=_("location")
    )
    type = optional_text(_("container type"))
    device_code = optional_text(_("on device"))
    left_at = models.DateTimeField(_("left"), null=True, blank=True)
    held = models.BooleanField(_("held"), default=False)
    hold_reason = models.CharField(_("reason for the hold"), max_length=limits.TEXT_LENGTH, blank=True)
    # Set when what can be taken from it may have changed. Whoever reserves stock looks, and clears it.
    review_due = models.BooleanField(default=True, editable=False)
    fingerprint = models.CharField(max_length=64, editable=False)

    class Meta:
        verbose_name = _("container")
        verbose_name_plural = _("containers")
        constraints = [
            models.CheckConstraint(condition=Q(location=None) | Q(device_code=""), name="container_in_one_place"),
            models.CheckConstraint(condition=Q(left_at=None) | Q(location=None, device_code=""), name="left_is_gone"),
        ]
        indexes = [
            models.Index(fields=["code"], condition=Q(review_due=True), name="containers_to_review"),
            models.Index(fields=["device_code"], condition=Q(device_code__gt=""), name="containers_on_devices"),
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def is_lost(self) -> bool:
        return not (self.location_id or self.device_code or self.left_at)


class Claim(models.Model):
    """A place that is kept for a container, because it is on its way there or will come back."""

    container = models.ForeignKey(
        Container, models.PROTECT, related_name="claims", db_index=False, verbose_name=_("container")
    )
    location = models.ForeignKey(Location, models.PROTECT, related_name="claims", verbose_name=_("location"))
    task_id = models.BigIntegerField(_("task"))
    is_home = models.BooleanField(_("kept for its return"), default=False)

    class Meta:
        verbose_name = _("claim")
        verbose_name_plural = _("claims")
        constraints = [models.UniqueConstraint(fields=["container", "location", "task_id"], name="one_claim")]

    def __str__(self) -> str:
        return f"{self.container_id} → {self.location_id}"


YET_TO_EXPIRE = Q(expired=False, expires_at__isnull=False)


class Stock(models.Model):
    """A lot: the units of one batch in a container that came at one time, and expire at one time."""

    container = models.ForeignKey(
        Container, models.PROTECT, related_name="stock", verbose_name=_("container"), db_index=False
    )
    sku = models.CharField(_("SKU"), max_length=limits.CODE_LENGTH, db_index=True)
    batch = optional_text(_("batch"))
    compartment = optional_text(_("compartment"))
    qty = models.PositiveIntegerField(_("quantity"))
    reserved = models.PositiveIntegerField(_("reserved"), default=0)
    received_at = models.DateTimeField(_("received"))
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    # Its expiry has been acted on.
    expired = models.BooleanField(_("expired"), default=False, editable=False)
    outbound_at = models.DateTimeField(_("due out"), null=True, blank=True)
    # The order for which it has reached an exit. It stays reserved for that order until it leaves.
    shipped_for = models.CharField(max_length=limits.CODE_LENGTH, blank=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = _("stock")
        constraints = [models.CheckConstraint(condition=Q(reserved__lte=F("qty")), name="reserved_within_stock")]
        indexes = [
            models.Index(fields=["container", "sku", "batch"], name="lots_by_container"),
            models.Index(fields=["expires_at"], condition=YET_TO_EXPIRE, name="lots_to_expire"),
        ]

    def __str__(self) -> str:
        return f"{self.qty} × {self.sku} ({self.container_id})"


class TotalsChange(models.Model):
    """By how much the totals of a SKU and batch changed. Taking these off again gives the totals of a moment ago."""

    sku = models.CharField(max_length=limits.CODE_LENGTH)
    batch = models.CharField(max_length=limits.CODE_LENGTH, blank=True)
    qty = models.BigIntegerField(default=0)
    reserved = models.BigIntegerField(default=0)
    held = models.BigIntegerField(default=0)
    expired = models.BigIntegerField(default=0)
    at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.qty:+} × {self.sku}"


class WriteOff(models.Model):
    """A lot that a correction brought to 0. It may only have been overlooked, so a count asks for it too."""

    container = models.ForeignKey(Container, models.CASCADE, related_name="+")
    sku = models.CharField(max_length=limits.CODE_LENGTH)
    batch = models.CharField(max_length=limits.CODE_LENGTH, blank=True)
    compartment = models.CharField(max_length=limits.CODE_LENGTH, blank=True, default="")
    received_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    outbound_at = models.DateTimeField(null=True)
    # What a short pick wrote off, and no count has found since.
    missing_qty = models.PositiveIntegerField(default=0)
    count_due = models.BooleanField(default=False)
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["container"], condition=Q(count_due=True), name="write_offs_to_count")]

    def __str__(self) -> str:
        return f"{self.sku} ({self.container_id})"


class Adjustment(models.Model):
    ref = models.CharField(_("reference"), max_length=limits.CODE_LENGTH, unique=True)
    container = models.ForeignKey(Container, models.PROTECT, related_name="+", verbose_name=_("container"))
    sku = models.CharField(_("SKU"), max_length=limits.CODE_LENGTH)
    batch = optional_text(_("batch"))
    delta = models.IntegerField(_("change"))
    reason = models.CharField(_("reason"), max_length=limits.TEXT_LENGTH)
    by = models.CharField(_("by"), max_length=200)
    at = models.DateTimeField(_("time"))
    fingerprint = models.CharField(max_length=64, editable=False)

    class Meta:
        verbose_name = _("adjustment")
        verbose_name_plural = _("adjustments")

    def __str__(self) -> str:
        return self.ref


class Arrival(models.Model):
    """The reference that a container came in under. It outlasts the container's stay, so that a repeat is known."""

    ref = models.CharField(_("reference"), max_length=limits.CODE_LENGTH, unique=True)
    container = models.ForeignKey(Container, models.PROTECT, related_name="arrivals", verbose_name=_("container"))
    at = models.DateTimeField(_("time"))
    fingerprint = models.CharField(max_length=64, editable=False)

    class Meta:
        verbose_name = _("arrival")
        verbose_name_plural = _("arrivals")

    def __str__(self) -> str:
        return self.ref
