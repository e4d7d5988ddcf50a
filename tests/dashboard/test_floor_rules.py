import pytest
from hypothesis import given
from hypothesis import strategies as st

from wes_site.dashboard.floor.rules import BUCKET_S, Gauge, changes, corners

tables = st.dictionaries(st.sampled_from("abcd"), st.integers(0, 2))
spans = st.lists(st.tuples(st.integers(0, 300), st.none() | st.integers(0, 300)), max_size=8)


@given(tables, tables)
def test_changes_hold_just_what_turns_the_old_table_into_the_new(old, new):
    told = changes({"table": old, "same": 1}, {"table": new, "same": 1})
    rows = told.pop("table", {})
    assert told == {}
    assert {key: row for key, row in (old | rows).items() if row is not None} == new
    assert not rows.items() & old.items()


@given(spans, st.integers(0, 5))
def test_a_gauge_agrees_with_counting_second_by_second(spans, forgotten):
    now, gauge = 310, Gauge(60)
    spans = [(start, None if length is None or start + length >= now else start + length) for start, length in spans]
    for start, end in spans:
        if end is not None:
            gauge.step(end, -1)
        gauge.step(start, 1)
    gauge.forget_before(60 + forgotten * BUCKET_S)

    def open_in(second):
        return sum(start <= second and (end is None or second < end) for start, end in spans)

    readings = list(gauge.readings(now))
    assert [bucket for bucket, *_figures in readings] == list(range(60 + forgotten * BUCKET_S, now, BUCKET_S))
    for bucket, count, seconds in readings:
        passed = range(bucket, min(now, bucket + BUCKET_S))
        assert (count, seconds) == (open_in(passed[-1]), pytest.approx(sum(map(open_in, passed))))


def test_a_route_keeps_only_its_turns():
    assert corners([(0, 0), (1, 0), (2, 0), (2, 1), (2, 3), (2, 2)]) == [(0, 0), (2, 0), (2, 3), (2, 2)]
