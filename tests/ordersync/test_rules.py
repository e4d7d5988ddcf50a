from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ordersync.rules import retries, slicing, times
from ordersync.rules.slicing import Latest, PartState, Schedule, Span
from ordersync.rules.versions import Verdict, Version, judge
from tests.ordersync.conftest import START, minute
from wes_core.retry_after import seconds_asked

PLAN = Schedule(START, slice_s=3600, lag_s=60, overlap_s=300)
DONE, FAILED = PartState(1, True, False, None), PartState(2, False, True, None)
BUSY, DEAD = PartState(3, False, False, minute(999)), PartState(4, False, False, minute(61))


@given(st.timedeltas(timedelta.resolution, timedelta(days=400)), st.integers(1, 64))
def test_parts_tile_any_span(length, count):
    parts = slicing.split(Span(START, START + length), count)

    assert (parts[0].start, parts[-1].end) == (START, START + length)
    assert all(one.end == other.start for one, other in pairwise(parts))
    assert all(part.start < part.end for part in parts)
    assert len(parts) == min(count, length // timedelta.resolution)
    assert length.total_seconds() < count or not any(part.start.microsecond for part in parts)


@pytest.mark.parametrize(
    ("states", "now", "decision"),
    [
        (None, 61, ("first_run", Span(START, minute(60)), ())),
        (None, 60.99, ("up_to_date", None, ())),
        ([DONE, BUSY], 200, ("running", None, ())),
        ([FAILED, BUSY], 200, ("running", None, ())),
        ([DONE, FAILED, DEAD], 200, ("rerun", None, [2, 4])),
        ([DONE], 121, ("next_period", Span(minute(60), minute(120)), ())),
        ([DONE], 120.99, ("up_to_date", None, ())),
    ],
)
def test_a_trigger_has_one_outcome(states, now, decision):
    assert slicing.decide(PLAN, states and Latest(minute(60), states), minute(now)) == decision


@given(st.permutations([Version(minute(number), f"print {number}", False) for number in range(5)] * 2))
def test_the_newest_version_stands_in_whatever_order_they_come(versions):
    last = stored = None
    for version in versions:
        if judge(version, last, stored) in (Verdict.CREATE, Verdict.REVISE):
            last, stored = version, version.fingerprint
    assert stored == "print 4"


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("iso", "2026-01-05T13:00:00+08:00"),
        ("epoch_s", "1767589200"),
        ("epoch_ms", "1767589200000"),
        ("%Y%m%d%H%M%S", "20260105130000"),
    ],
)
def test_times_are_written_and_read_in_the_sources_way(form, text):
    zone = ZoneInfo("Asia/Shanghai")
    assert (times.write(START, form, zone), times.read(text, form, zone)) == (text, START)


@pytest.mark.parametrize("form", ["iso", "epoch_s", "%Y-%m-%d %H:%M"])
@pytest.mark.parametrize("value", [None, True, "", "soon", [], 1e300, "nan", "0001-01-01T00:00:00+14:00"])
def test_what_is_no_time_is_not_read_as_one(form, value):
    assert times.read(value, form, UTC) is None


def test_a_span_in_wall_time_covers_the_hour_that_comes_twice():
    change = datetime(2026, 10, 25, 1, tzinfo=UTC)
    span = Span(change - timedelta(minutes=15), change + timedelta(minutes=15))
    assert times.write_span(span, "%H:%M", ZoneInfo("Europe/Berlin")) == ("01:45", "03:15")
    within = Span(change + timedelta(minutes=10), change + timedelta(minutes=20))
    assert times.write_span(within, "%H:%M", ZoneInfo("Europe/Berlin")) == ("02:10", "03:20")


@pytest.mark.parametrize(
    ("header", "until"),
    [
        ("120", minute(2)),
        ("Mon, 05 Jan 2026 05:03:00 GMT", minute(3)),
        ("9" * 400, minute(24 * 60)),
        ("", None),
        ("-1", None),
    ],
)
def test_retry_after_is_seconds_or_a_date(header, until):
    assert retries.quiet_until(seconds_asked(header, START), START) == until
