"""Admin screens that change things only through services."""

from wes_site.core.operations.buttons import Operation, OperationForm
from wes_site.core.operations.columns import facts, link_to, person, state_filter
from wes_site.core.operations.history import HistoryAdmin
from wes_site.core.operations.records import CreatingAdmin, EntryInline, RecordsAdmin, RecordsInline
from wes_site.core.operations.screens import ServiceAdmin
from wes_site.core.operations.settings import ConnectionAdmin, OneRowAdmin
from wes_site.core.people.names import actor

__all__ = [
    "ConnectionAdmin",
    "CreatingAdmin",
    "EntryInline",
    "HistoryAdmin",
    "OneRowAdmin",
    "Operation",
    "OperationForm",
    "RecordsAdmin",
    "RecordsInline",
    "ServiceAdmin",
    "actor",
    "facts",
    "link_to",
    "person",
    "state_filter",
]
