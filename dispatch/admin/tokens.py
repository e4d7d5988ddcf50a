import secrets
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from dispatch.fleet import tokens
from dispatch.models import Controller
from wes_core import idempotency
from wes_core.accounts.models import Role, Token
from wes_core.accounts.tokens import secret_from, token_for
from wes_core.adminkit import ServiceAdmin
from wes_core.errors import Conflict


class TokenForm(forms.ModelForm):
    # The secret follows from this, so that the second half of a double click can show what the first half made.
    seed = forms.CharField(widget=forms.HiddenInput, required=False, initial=secrets.token_urlsafe)
    controllers = forms.MultipleChoiceField(
        label=_("Controllers"),
        required=False,
        choices=lambda: [(one.code, one.code) for one in Controller.objects.order_by("code")],
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text=_(
            "For a device token: whose devices it may report for. A site's only controller need not be ticked."
        ),
    )


@admin.register(Token)
class TokenAdmin(ServiceAdmin):
    """Deleting a token revokes it. Only a device token's controllers can change."""

    form = TokenForm
    fields = ["name", "role", "controllers"]
    list_display = ["name", "role", "reports_for", "created_at"]
    list_filter = ["role"]
    search_fields = ["name"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return (obj is None or obj.role == Role.DEVICE) and super().has_change_permission(request, obj)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["name", "role"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        if obj is None:
            return [*self.fields, "seed"]
        return self.fields if obj.role == Role.DEVICE else ["name", "role"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        controllers, seed = form.cleaned_data["controllers"], form.cleaned_data["seed"]
        if change:
            tokens.rebind(obj, controllers)
            return
        seed = seed or secrets.token_urlsafe()
        obj.secret = secret_from(repr([request.session.session_key, seed, obj.name, obj.role, controllers]))
        if token_for(f"Bearer {obj.secret}"):
            return
        # Or reloading the page would bring a revoked token back to life.
        if (mark := idempotency.fingerprint(obj.secret)) in (issued := request.session.get("issued_tokens", [])):
            raise Conflict("token_revoked", gettext("This form made a token that has been deleted. Open a new form."))
        tokens.issue(obj, controllers, obj.secret)
        request.session["issued_tokens"] = [*issued, mark]

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> None:
        if obj.pk:  # A repeat has stored nothing.
            super().log_addition(request, obj, message)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        page = {"title": _("The token of %(name)s") % {"name": obj.name}, "opts": self.opts, "secret": obj.secret}
        return TemplateResponse(request, "admin/new_token.html", self.admin_site.each_context(request) | page)

    @admin.display(description=_("reports for"))
    def reports_for(self, token: Token) -> Any:
        if token.role == Role.UPSTREAM:
            return None
        return _("any controller") if token.controllers is None else ", ".join(token.controllers)
