"""Imports. A preview meets every refusal that the import would, and neither holds up dispatch."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from warehouse.site import current_site
from wes_core.db.locks import writing
from wes_core.errors import Refusal
from wes_core.events.services import record
from wes_site.setup.site.comparison import Difference, compare
from wes_site.setup.site.export import export_site
from wes_site.setup.site.loading import SiteLoad, read_site
from wes_site.setup.site.long_lists import LongLists
from wes_site.setup.spreadsheets.base import ImportPreview, Outdated, Subject
from wes_site.setup.spreadsheets.reading import Upload


def preview_table(subject: Subject, upload: Upload, replacing: bool, by: str) -> ImportPreview:
    plan = subject.plan(subject.read(upload), replacing, by)
    if subject.is_all_or_nothing and can_store(subject, plan):
        try:
            with suppress(Outdated), SiteLoad(plan.sections).rehearsal() as store_first:
                plan.store()
                store_first()
        except Refusal as refusal:
            (section,) = plan.sections
            plan.faults.append((0, refusal.detail.removeprefix(f"{section}: ")))
    return plan


def can_store(subject: Subject, plan: ImportPreview) -> bool:
    return bool(plan.changes) and not (plan.faults and subject.is_all_or_nothing)


def import_table(subject: Subject, upload: Upload, replacing: bool, by: str, digest: str) -> ImportPreview | None:
    """Stores nothing, and returns None, unless the plan is still the one that was previewed with this `digest`."""
    content, stamp = subject.read(upload), current_site().layout_stamp
    plan = subject.plan(content, replacing, by)
    if plan.digest != digest or not can_store(subject, plan):
        return None

    def check_and_store() -> None:
        if current_site().layout_stamp != stamp:
            raise Outdated
        plan.store()

    @writing()
    def announce() -> None:
        record("table.imported", table=subject.name, file=upload.name, **plan.counts, by=by)

    try:
        if subject.is_all_or_nothing:
            SiteLoad(plan.sections).store(check_and_store, announce)
        else:
            plan.store()
            announce()
    except Outdated:
        return None
    return plan


def preview_site(document: dict[str, Any]) -> list[Difference]:
    load = SiteLoad(sections := read_site(document))
    before, after = load.lists.before_and_after()
    short = sections.keys() - LongLists.SECTIONS
    with load.rehearsal() as store_first:
        before |= export_site(short).sections
        store_first()
        after |= export_site(short).sections
    return compare(before, {name: after[name] for name in sections})


def import_site(document: dict[str, Any], file: str, by: str, is_unchanged: Callable[[], bool] = lambda: True) -> bool:
    """Stores nothing, and returns False, unless the site `is_unchanged` once the write lock is held."""
    sections = read_site(document)

    def check() -> None:
        if not is_unchanged():
            raise Outdated

    def announce() -> None:
        record("site.loaded", sections=list(sections))
        record("site.imported", file=file, sections=list(sections), by=by)

    try:
        SiteLoad(sections).store(check, announce)
    except Outdated:
        return False
    return True
