"""Lists whose rows are configuration: a row of the file adds one, or changes the fields that the file has."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from rest_framework import serializers

from wes_core.errors import BadInput
from wes_site.setup.spreadsheets.base import ImportPreview, RowChange, Subject
from wes_site.setup.spreadsheets.columns import Holds, by_bare_number, labels_of, write_codes
from wes_site.setup.spreadsheets.reading import ParsedRow, ParsedRows, Upload, faults_of, read_records

Key = tuple[str, ...]
Values = dict[str, Any]


class Configuration(Subject):
    """Its `name` is that of its section in the site file."""

    shape: type[serializers.Serializer]  # The site file's, so that both have the same bounds.

    @cached_property
    def fields(self) -> Mapping[str, Any]:
        return dict(self.shape().fields)

    @cached_property
    def sources(self) -> dict[str, str]:
        return {column.name: self.fields[column.name].source for column in self.columns}

    @cached_property
    def cleared(self) -> Values:
        """What an empty cell stands for. In the other columns it leaves the value as it is."""
        blank = {name: self.model._meta.get_field(source) for name, source in self.sources.items()}
        return {name: field.get_default() for name, field in blank.items() if field.blank}  # type: ignore[union-attr]

    def key(self, values: Values) -> Key:
        return tuple(values[column.name] for column in self.columns if column.required)

    def entry(self, values: Values) -> Values:
        return {self.sources[name]: value for name, value in values.items()}

    def stored(self) -> dict[Key, Values]:
        rows = self.model._default_manager.order_by("pk").values_list(*self.sources.values())
        return {self.key(values): values for values in (dict(zip(self.sources, row, strict=True)) for row in rows)}

    def read(self, upload: Upload) -> ParsedRows:
        return read_records(upload, self.columns, self.fields)

    def plan(self, content: ParsedRows, replacing: bool, by: str) -> ImportPreview:
        plan = self.compare(content, self.stored())
        plan.sections = {self.name: [self.entry(change.values) for change in plan.changes]}
        return plan

    def compare(self, records: ParsedRows, stored: Mapping[Key, Values]) -> ImportPreview:
        plan, first = ImportPreview(notes=list(records.notes)), dict[Key, ParsedRow]()
        coming = {record.values.get(self.columns[0].name) or "" for record in records.rows}
        for row, cause in faults_of(records, self.columns, {self.model: coming}):
            plan.fault(row, cause)
        padded = by_bare_number([key[0] for key in stored if len(key) == 1])
        for record in filter(lambda record: not record.causes, records.rows):
            key = self.key(record.values)
            if (earlier := first.setdefault(key, record)) is not record:
                if earlier.values != record.values:
                    message = _("%(code)s stands in row %(row)d too, with other values.")
                    plan.fault(record.row, message % {"code": " – ".join(key), "row": earlier.row})
            elif key in stored:
                self._change(plan, record, stored[key])
            else:
                self._add(plan, record, records.upload)
                if key[0] in padded:
                    message = _("%(code)s is new, but %(padded)s exists. Has the spreadsheet dropped its zeros?")
                    plan.note(record.row, message % {"code": key[0], "padded": padded[key[0]]})
        return plan

    def _given(self, record: ParsedRow) -> Values:
        told = {name: value for name, value in record.values.items() if value is not None}
        return {name: value for name, value in self.cleared.items() if name in record.values} | told

    def _change(self, plan: ImportPreview, record: ParsedRow, old: Values) -> None:
        given = self._given(record)
        if before := {name: old[name] for name, value in given.items() if value != old[name]}:
            plan.changes.append(RowChange(record.row, old | given, before))
            plan.changed += 1
        else:
            plan.unchanged += 1

    def _add(self, plan: ImportPreview, record: ParsedRow, upload: Upload) -> None:
        values = dict(upload.constants) | self._given(record)
        missing = [name for name in self.sources if self.fields[name].required and name not in values]
        if unread := [name for name in missing if name not in upload.titles]:
            message = _("%(code)s is new, so it needs: %(names)s. Choose where each comes from.")
            raise BadInput(
                "bad_header", message % {"code": self.key(values)[0], "names": labels_of(self.columns, unread)}
            )
        for name in missing:
            plan.fault(record.row, _("%(title)s is empty.") % {"title": upload.titles[name]})
        plan.changes.append(RowChange(record.row, values))
        plan.new += 1

    def rows(self, listed: QuerySet[Any]) -> Iterator[Sequence[Any]]:
        for row in listed.order_by("pk").values_list(*self.sources.values()):
            pairs = zip(self.columns, row, strict=True)
            yield [write_codes(value) if column.holds is Holds.CODES else value for column, value in pairs]
