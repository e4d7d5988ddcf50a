from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldBooleanWidget

from wes_core.api.serializers import shorten
from wes_core.spreadsheets.dates import DATE_ORDERS
from wes_core.spreadsheets.sheets import Outline
from wes_site.setup.spreadsheets.base import Subject
from wes_site.setup.spreadsheets.columns import Holds
from wes_site.setup.spreadsheets.reading import match_titles

TITLE, CONSTANT = "title:", "all:"
TELL = ("", _("Tell from the file"))


def _choice(label: Any, choices: Any, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, required=False, widget=UnfoldAdminSelectWidget, **options)


class FormatForm(forms.Form):
    encoding = _choice(
        _("Encoding of a CSV file"),
        [
            ("utf-8-sig", "UTF-8"),
            ("gb18030", _("Chinese (GBK, GB18030)")),
            ("cp1252", _("Western (Windows-1252)")),
            ("utf-16", _("Unicode text (UTF-16)")),
        ],
    )
    date_order = _choice(_("Dates such as 01/02/2026"), [TELL, *DATE_ORDERS.items()])
    decimal_mark = _choice(_("Decimal mark"), [TELL, (".", _("Point: 12.5")), (",", _("Comma: 12,5"))])
    replacing = forms.BooleanField(required=False, widget=UnfoldBooleanWidget)

    def __init__(self, subject: Subject, may_replace: bool, data: Any = None) -> None:
        super().__init__(data)
        self.fields["replacing"].label = subject.option
        held = {column.holds for column in subject.columns}
        needed = {"date_order": Holds.DATE in held, "decimal_mark": Holds.DECIMAL in held, "replacing": may_replace}
        self.fields = {name: field for name, field in self.fields.items() if needed.get(name, True)}


class ColumnsForm(forms.Form):
    """Which column of the file holds which field. Until the person chooses, titles are matched by name."""

    def __init__(self, subject: Subject, outline: Outline, data: Any) -> None:
        matched = match_titles(subject.columns, outline.titles)
        super().__init__({f"column_{name}": TITLE + title for name, title in matched.items()} | data.dict())
        self.subject = subject
        if len(outline.sheets) > 1:
            self.fields["sheet"] = _choice(_("Sheet"), [TELL, *((name, name) for name in outline.sheets)])
        rows = [(str(number), shorten(f"{number}: {text}")) for number, text in outline.top_rows.items()]
        told = _("Tell from the file (row %(row)d)") % {"row": outline.header_row}
        self.fields["header_row"] = _choice(_("Header row"), [("", told), *rows])
        titles = [(TITLE + title, shorten(title)) for title in outline.titles]
        for column in subject.columns:
            same = [
                (CONSTANT + value, _("All new rows: %(value)s") % {"value": name}) for value, name in column.choices
            ]
            choices = [("", _("Not in the file")), *titles, *same]
            self.fields[f"column_{column.name}"] = _choice(capfirst(column.label), choices)
        if subject.has_filter:
            by_title = [(title, shorten(title)) for title in outline.titles]
            self.fields["filter_column"] = _choice(_("Take only some rows, by"), [("", _("Take all rows")), *by_title])

    def chosen(self, prefix: str) -> dict[str, str]:
        values = {column.name: self.cleaned_data[f"column_{column.name}"] for column in self.subject.columns}
        return {name: value.removeprefix(prefix) for name, value in values.items() if value.startswith(prefix)}
