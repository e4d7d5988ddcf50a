"""When a count is believed."""

from collections.abc import Collection, Sequence
from enum import StrEnum

MOST_COUNTS = 3


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    COUNT_AGAIN = "count_again"
    NEEDS_APPROVAL = "needs_approval"


def judge(counts: Sequence[int], expected: Collection[int], approval_above: int | None) -> Verdict:
    """Of the last of these counts. One that differs from the records is believed when an earlier one said the same."""
    *earlier, last = counts
    if last in expected:
        return Verdict.ACCEPTED
    if last not in earlier:
        return Verdict.COUNT_AGAIN if len(counts) < MOST_COUNTS else Verdict.NEEDS_APPROVAL
    is_large = approval_above is not None and min(abs(last - figure) for figure in expected) > approval_above
    return Verdict.NEEDS_APPROVAL if is_large else Verdict.ACCEPTED
