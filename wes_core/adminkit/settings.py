"""Model admins for settings."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from wes_core.accounts.groups import ADMINISTER
from wes_core.adminkit.base import ServiceAdmin
from wes_core.redaction import without_keys


class OneRowAdmin(ServiceAdmin):
    """The list leads straight to the one row, which is stored when it is first saved."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", 1)

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        return self.model.objects.first() or self.model(id=1)


class ConnectionAdmin(ServiceAdmin):
    """For a link to another system. An address that may carry a key is shown whole only to administrators."""

    address_name = "url"

    def address_field(self, request: HttpRequest, row: Any) -> str:
        address = getattr(row, self.address_name, "")
        return self.address_name if without_keys(address) == address or request.user.has_perm(ADMINISTER) else "address"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*super().get_readonly_fields(request, obj), "address"]

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return [name for name in self.search_fields if name != self.address_name or request.user.has_perm(ADMINISTER)]

    @admin.display(description=_("address"))
    def address(self, row: Any) -> str:
        return without_keys(getattr(row, self.address_name))
