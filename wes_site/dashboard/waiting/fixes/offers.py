"""The buttons that a cause or an alarm offers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.contrib.admin.utils import quote
from django.urls import reverse
from django.utils.http import urlencode

from wes_core.accounts.groups import SEE_THE_FLOOR
from wes_site.dashboard.waiting.fixes.remedies import REMEDIES


class Fix(NamedTuple):
    """A button that applies a remedy to one record, in a dialog."""

    action: str
    key: Any
    target: str = ""  # Tells several fixes of one action apart.

    @property
    def label(self) -> str:
        return str(REMEDIES[self.action].label)

    @property
    def permission(self) -> str:
        return REMEDIES[self.action].permission

    @property
    def url(self) -> str:
        return f"{reverse('fix', args=[self.action])}?{urlencode({'key': self.key})}"


class AdminLink(NamedTuple):
    """An admin page, for a fix that is a matter of set-up."""

    label: Any
    model: str
    key: Any = None
    search: str = ""
    adds: bool = False
    query: Mapping[str, Any] = {}  # A list's filters, or a new record's initial values.
    view: str = ""  # One of the model admin's own pages, which changes records.

    @property
    def action(self) -> str:
        return "open"

    @property
    def target(self) -> str:
        return ""

    @property
    def permission(self) -> str:
        return self.model.replace(".", ".add_" if self.adds else ".change_" if self.view else ".view_")

    @property
    def url(self) -> str:
        pages = f"admin:{self.model.replace('.', '_')}"
        if self.key is not None:
            return reverse(f"{pages}_change", args=[quote(self.key)])
        view = self.view or ("add" if self.adds else "changelist")
        return reverse(f"{pages}_{view}", query={**self.query, **({"q": self.search} if self.search else {})})


class PageLink(NamedTuple):
    """One of the shift pages."""

    label: Any
    page: str
    query: Mapping[str, Any] = {}
    action: str = "open"
    target: str = ""
    permission: str = SEE_THE_FLOOR

    @property
    def url(self) -> str:
        return reverse(self.page, query=self.query)


Offer = Fix | AdminLink | PageLink
