"""Model admins that change things only through services."""

from wes_core.accounts.actors import actor
from wes_core.adminkit.base import ServiceAdmin
from wes_core.adminkit.columns import facts, label_filter, link_by_field, link_to, person, state_filter
from wes_core.adminkit.history import HistoryAdmin
from wes_core.adminkit.operations import Operation, OperationForm
from wes_core.adminkit.records import CreatingAdmin, EntryInline, RecordsAdmin, RecordsInline
from wes_core.adminkit.settings import ConnectionAdmin, OneRowAdmin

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
    "label_filter",
    "link_by_field",
    "link_to",
    "person",
    "state_filter",
]
