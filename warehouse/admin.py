import uuid
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget, UnfoldBooleanSwitchWidget

from warehouse.counts import admin as counts  # noqa: F401  # Registers its pages.
from warehouse.location_uses import uses_of
from warehouse.models import Adjustment, Arrival, Block, Claim, Container, Kind, Location, Path, Stock
from warehouse.products import admin as products  # noqa: F401  # Registers its pages.
from warehouse.serializers import AdjustmentInput, ArrivalInput, BlockInput, LocationInput, container_types
from warehouse.services import blocks, containers, floor
from warehouse.site import Site, change_site
from warehouse.vehicle_rules import EdgeRules, NodeRules
from wes_core import limits
from wes_core.adminkit import (
    CreatingAdmin,
    EntryInline,
    HistoryAdmin,
    OneRowAdmin,
    Operation,
    OperationForm,
    RecordsAdmin,
    RecordsInline,
    ServiceAdmin,
    actor,
    link_by_field,
    link_to,
    person,
    state_filter,
)
from wes_core.api.serializers import validated
from wes_core.db.fields import validate_code
from wes_core.errors import Conflict, Refusal


class LayoutAdmin(ServiceAdmin):
    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save()
        floor.layout_changed()

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        floor.delete(queryset)


def _as_in_a_site_file(shape: Any, value: Any) -> Any:
    try:
        return validated(shape, value)
    except Refusal as refusal:
        raise forms.ValidationError(refusal.detail) from None


class CodesField(forms.CharField):
    widget = UnfoldAdminTextInputWidget

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> list[str]:
        return [code.strip() for code in super().clean(value).replace("，", ",").split(",") if code.strip()]


class ContainerTypesField(CodesField):
    def __init__(self) -> None:
        hint = _("The types that it takes, with commas between them. Left empty: all.")
        super().__init__(label=_("Container types"), required=False, help_text=hint)

    def clean(self, value: Any) -> list[str]:
        return list(_as_in_a_site_file(container_types(), super().clean(value)))


class LocationForm(forms.ModelForm):
    container_types = ContainerTypesField()

    class Meta:
        widgets = {"nodes": UnfoldAdminTextInputWidget}
        help_texts = {
            "nodes": _('Where a vehicle stands to serve this location, as in ["N1", "N2"]. With [], at itself.')
        }

    def clean_slots(self) -> int:
        return int(self.cleaned_data["slots"] or self.instance.slots)

    def clean_theta(self) -> Any:
        return _as_in_a_site_file(LocationInput().fields["theta"], self.cleaned_data["theta"])

    def clean_nodes(self) -> Any:
        return _as_in_a_site_file(LocationInput().fields["nodes"], self.cleaned_data["nodes"] or [])

    def clean_vehicle_rules(self) -> Any:
        return _as_in_a_site_file(NodeRules(), self.cleaned_data["vehicle_rules"] or [])


class PathForm(forms.ModelForm):
    def clean_vehicle_rules(self) -> Any:
        return _as_in_a_site_file(EdgeRules(), self.cleaned_data["vehicle_rules"] or [])


@admin.register(Location)
class LocationAdmin(LayoutAdmin):
    list_display = ["code", "kind", "level", "x", "y", "capacity", "zone", "roadway", "enabled"]
    list_filter = ["kind", "enabled", "level", "zone"]
    search_fields = ["code", "zone", "roadway"]
    search_help_text = _("Code, zone or roadway")
    fields = [
        ("code", "kind", "enabled"),
        ("x", "y", "level"),
        ("zone", "roadway", "behind"),
        ("capacity", "sort_no", "container_types"),
        ("map_id", "theta", "height"),
        "nodes",
        "vehicle_rules",
        ("slots", "needs_totes", "keeps_vehicle", "put_commands"),
    ]
    form = LocationForm
    compressed_fields = False
    autocomplete_fields = ["behind"]
    ordering = ["code"]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django knows only of foreign keys."""
        if uses := uses_of([location.pk for location in objs]):
            return [], {}, set(), uses
        return super().get_deleted_objects(objs, request)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        floor.load_locations([{field.attname: getattr(obj, field.attname) for field in self.opts.concrete_fields}])


@admin.register(Path)
class PathAdmin(LayoutAdmin):
    list_display = ["start", "end", "one_way", "length"]
    list_filter = ["one_way"]
    form = PathForm
    search_fields = ["start__code", "end__code"]
    autocomplete_fields = ["start", "end"]
    ordering = ["start", "end"]


STOCK_FIELDS = ["sku", "batch", "compartment", "qty", "reserved", "received_at", "expires_at", "outbound_at"]


class StockInline(RecordsInline):
    model = Stock
    fields = STOCK_FIELDS


class ArrivingStockInline(EntryInline):
    model = Stock
    fields = ["sku", "batch", "compartment", "qty", "expires_at", "outbound_at"]


class AdjustForm(OperationForm):
    # Made when the page is shown, so that sending it twice adjusts once.
    ref = forms.CharField(widget=forms.HiddenInput, initial=lambda: f"admin-{uuid.uuid4().hex}")
    sku = forms.CharField(label=_("SKU"))
    batch = forms.CharField(label=_("Batch"), required=False)
    expires_at = forms.DateTimeField(
        label=_("Expires"),
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text=_("Such as 2027-03-01. For new goods, or to tell the lots of one batch apart."),
    )
    delta = forms.IntegerField(label=_("Change"), help_text=_("Negative for a loss."))
    reason = forms.CharField(label=_("Reason"))


class CompartmentForm(OperationForm):
    lot = forms.TypedChoiceField(label=_("Stock"), coerce=lambda key: Stock.objects.get(id=key))
    compartment = forms.CharField(
        label=_("Compartment"), required=False, max_length=limits.CODE_LENGTH, validators=[validate_code]
    )

    def __init__(self, data: Any, row: Container) -> None:
        super().__init__(data, row)
        field: Any = self.fields["lot"]
        lots = row.stock.order_by("sku", "batch").values_list("id", "sku", "batch", "compartment")
        field.choices = [(key, " · ".join(filter(None, names))) for key, *names in lots]


class TypeForm(OperationForm):
    type = forms.CharField(
        label=_("Container type"), required=False, max_length=limits.CODE_LENGTH, validators=[validate_code]
    )

    def __init__(self, data: Any, row: Container) -> None:
        super().__init__(data, row)
        self.initial = {"type": row.type}


class ArrivalForm(forms.ModelForm):
    put_away = forms.BooleanField(label=_("Put it away"), required=False, widget=UnfoldBooleanSwitchWidget)

    def validate_unique(self) -> None:
        """A container that has left may come again under its code."""


class HoldForm(OperationForm):
    reason = forms.CharField(label=_("Reason"), max_length=limits.TEXT_LENGTH, required=False)


WHEREABOUTS = {
    "standing": (_("At a location"), Q(location__isnull=False)),
    "carried": (_("On a device"), Q(device_code__gt="")),
    "lost": (_("Not known"), Q(location=None, device_code="", left_at=None)),
    "left": (_("Has left"), Q(left_at__isnull=False)),
}


class ContainerAdmin(CreatingAdmin):
    """Dispatch adds its own operations, and registers the result."""

    list_display = ["code", "type", "place", "hold"]
    list_filter = ["held", "location__kind", state_filter("where", _("where"), WHEREABOUTS)]
    search_fields = ["code", "location__code", "device_code", "=stock__sku"]
    search_help_text = _("Container, location, device or SKU")
    fields = [("code", "type", "place"), ("hold", "left_at")]
    ordering = ["code"]
    inlines = [StockInline]
    form = ArrivalForm
    add_fields = ["code", "location", "type", "held", "hold_reason", "put_away"]
    add_inlines = [ArrivingStockInline]
    operations = [
        Operation(
            "adjust",
            _("Adjust stock"),
            lambda container, by, **body: containers.adjust(container.code, validated(AdjustmentInput(), body), by),
            applies=lambda container: not container.left_at,
            form=AdjustForm,
        ),
        Operation(
            "compartment",
            _("Set a compartment"),
            lambda container, by, lot, compartment: containers.change_compartments(
                [(container.code, lot.sku, lot.batch, compartment)], by
            ),
            applies=lambda container: container.stock.exists(),
            form=CompartmentForm,
        ),
        Operation(
            "set-type",
            _("Set its type"),
            lambda container, by, type: containers.set_types({container.code: type}, by),
            applies=lambda container: not container.left_at,
            hint=_("Locations and vehicles that name types take only containers of those."),
            form=TypeForm,
        ),
        Operation(
            "hold",
            _("Hold"),
            lambda container, by, reason: containers.hold(container.code, reason, by),
            applies=lambda container: not (container.held or container.left_at),
            hint=_("Held stock is neither allocated nor shipped."),
            form=HoldForm,
        ),
        Operation(
            "release",
            _("Release"),
            lambda container, by: containers.release(container.code, by),
            applies=lambda container: container.held,
        ),
    ]

    def timeline(self, row: Container) -> str:
        return f"/containers/{row.code}"

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        entries = Location.objects.filter(kind=Kind.ENTRY).order_by("code")
        hint = _("Containers arrive at an entry. To record those that stand in slots, import their stock.")
        return super().formfield_for_foreignkey(db_field, request, queryset=entries, required=True, help_text=hint)

    def create(self, values: dict[str, Any], rows: list[dict[str, Any]]) -> str:
        body = validated(ArrivalInput(), values | {"stock": rows})
        if Container.objects.filter(code=body["code"], left_at=None).exists():
            raise Conflict("container_inside", gettext("%(code)s is in the building already.") % body)
        containers.arrive([body])
        return str(body["code"])

    @admin.display(description=_("on hold"), ordering="held")
    def hold(self, container: Container) -> Any:
        return (container.hold_reason or _("Yes")) if container.held else "–"

    @admin.display(description=_("where"))
    def place(self, container: Container) -> Any:
        if container.device_code:
            return link_by_field("device_code", container.device_code)
        return container.location_id or (_("has left") if container.left_at else _("not known"))


@admin.register(Stock)
class StockAdmin(RecordsAdmin):
    list_display = fields = [*STOCK_FIELDS[:2], "in_container", *STOCK_FIELDS[2:]]
    list_filter = ["container__held", "expired"]
    search_fields = ["sku", "batch", "container__code"]
    search_help_text = _("SKU, batch or container")
    ordering = ["sku", "received_at"]

    @admin.display(description=_("container"), ordering="container")
    def in_container(self, stock: Stock) -> str:
        return link_to("warehouse_container", stock.container_id)


@admin.register(Adjustment)
class AdjustmentAdmin(HistoryAdmin):
    list_display = ["at", "container", "sku", "batch", "delta", "reason", "who"]
    fields = [("at", "who", "ref"), ("container", "sku", "batch"), ("delta", "reason")]
    indexed_search = ["ref", "container"]
    who = person("by", _("by"))
    list_filter = ["at"]
    search_fields = ["ref", "sku", "container__code"]


@admin.register(Block)
class BlockAdmin(CreatingAdmin):
    list_display = fields = ["__str__", "reason", "awaits_check", "who", "at"]
    who = person("by", _("by"))
    readonly_fields = ["__str__"]
    list_filter = ["awaits_check"]
    search_fields = ["location", "zone", "path_from", "path_to", "reason"]
    add_fields = ["location", "zone", "path_from", "path_to", "reason"]
    operations = [Operation("lift", _("Lift the block"), lambda block, by: blocks.lift(block.id, by))]

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        block, is_new = blocks.place(validated(BlockInput(), form.cleaned_data), actor(request))
        if not is_new:
            raise Conflict("already_blocked", gettext("%(place)s is blocked already.") % {"place": block})
        form.instance.pk = block.id


@admin.register(Claim)
class ClaimAdmin(RecordsAdmin):
    list_display = ["container", "location", "is_home"]
    list_filter = ["location__kind"]
    search_fields = ["container__code", "location__code"]


SITE_SECTIONS = {
    _("Devices"): ["offline_after_s", "min_battery", "charge_below"],
    _("Counts"): ["count_approval_above", "count_every_days"],
    _("Commands and steps"): ["ack_timeout_ms", "ack_retries", "step_timeout_s", "sweep_interval_s", "retry_limit"],
}


@admin.register(Site)
class SiteAdmin(OneRowAdmin):
    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        placed = {name for names in SITE_SECTIONS.values() for name in names}
        general = [name for name in self.get_fields(request, obj) if name not in placed]
        return [(title, {"fields": names}) for title, names in [(None, general), *SITE_SECTIONS.items()]]

    def save_model(self, request: HttpRequest, obj: Site, form: Any, change: bool) -> None:
        change_site(**form.cleaned_data)


@admin.register(Arrival)
class ArrivalAdmin(HistoryAdmin):
    list_display = fields = ["at", "ref", "container"]
    list_select_related = ["container"]
    indexed_search = ["ref", "container"]
    search_fields = ["ref", "container__code"]
