"""The signs by which a reply says that there is more to read."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

LINK = re.compile(r"<([^<>]*)>([^<]*)")
RELATIONS = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^;,\s]+))', re.IGNORECASE)
TOTAL_HEADERS = ("x-wp-total", "x-total-count", "x-total")
# Names in lower case, without their punctuation.
MORE = re.compile(r"has(more|next)(pages?)?|more")
NEXT = re.compile(r"(odata)?next(page)?(cursor|token|url|uri|link|offset)?|continuationtoken")
TOTAL = re.compile(r"total(count|items|results|records|elements)?")
TOTAL_PAGES = re.compile(r"totalpages|pagecount|lastpage")
ENVELOPE_DEPTH = 4


def next_link(header: str) -> str:
    """From a Link header, as RFC 8288 has it."""
    for target, parameters in LINK.findall(header):
        if (found := RELATIONS.search(parameters)) and "next" in (found[1] or found[2] or "").lower().split():
            return str(target).strip()
    return ""


def total_in(headers: Mapping[str, str]) -> int | None:
    values = [headers.get(name, "") for name in TOTAL_HEADERS]
    if not (content_range := headers.get("content-range", "")).startswith("bytes"):
        values.append(content_range.partition("/")[2])
    return next((int(value) for value in values if value.isdecimal() and len(value) < 19), None)


def unheeded_sign(document: Any, rows: int, pages: int, with_totals: bool) -> str:
    """The name of a field around the orders that says, in one of the usual ways, that these are not all."""
    for name, value in _envelope(document, ENVELOPE_DEPTH):
        plain, count = re.sub(r"[^a-z]", "", name.lower()), value if with_totals and type(value) is int else 0
        if (
            (MORE.fullmatch(plain) and value in (True, "true"))
            or (NEXT.fullmatch(plain) and value and value != -1)
            or (TOTAL.fullmatch(plain) and count > rows)
            or (TOTAL_PAGES.fullmatch(plain) and count > pages)
        ):
            return name
    return ""


def _envelope(node: Any, depth: int) -> Iterator[tuple[str, Any]]:
    for name, value in node.items() if depth and isinstance(node, dict) else ():
        yield name, value
        yield from _envelope(value, depth - 1)
