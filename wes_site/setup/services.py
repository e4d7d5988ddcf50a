"""Imports. A preview runs the same services as the import and then takes it all back, so it meets every refusal."""

from contextlib import nullcontext
from typing import Any

from django.db import transaction

from wes_core.db.locks import writing
from wes_core.errors import Refusal
from wes_core.events.services import record
from wes_site.setup.site.comparison import Difference, compare
from wes_site.setup.site.export import export_site
from wes_site.setup.site.loading import load_site
from wes_site.setup.spreadsheets.base import ImportPreview, Subject
from wes_site.setup.spreadsheets.reading import Upload


def preview_table(subject: Subject, upload: Upload, replacing: bool, by: str) -> ImportPreview:
    plan = subject.plan(subject.read(upload), replacing, by)
    if subject.is_all_or_nothing and can_store(subject, plan):
        try:
            with writing():
                plan.store()
                transaction.set_rollback(True)
        except Refusal as refusal:
            plan.faults.append((0, refusal.detail))
    return plan


def can_store(subject: Subject, plan: ImportPreview) -> bool:
    return bool(plan.changes) and not (plan.faults and subject.is_all_or_nothing)


def import_table(subject: Subject, upload: Upload, replacing: bool, by: str, digest: str) -> ImportPreview | None:
    """Stores nothing, and returns None, unless the plan is still the one that was previewed with this `digest`."""
    content = subject.read(upload)
    with writing() if subject.is_all_or_nothing else nullcontext():
        plan = subject.plan(content, replacing, by)
        if plan.digest != digest or not can_store(subject, plan):
            return None
        plan.store()
        with writing():
            record("table.imported", table=subject.name, file=upload.name, **plan.counts, by=by)
    return plan


def preview_site(document: dict[str, Any]) -> list[Difference]:
    with writing():
        before = export_site(document).sections
        load_site(document)
        after = export_site(document).sections
        transaction.set_rollback(True)
    return compare(before, after)


@writing()
def import_site(document: dict[str, Any], file: str, by: str) -> None:
    record("site.imported", file=file, sections=list(load_site(document)), by=by)
