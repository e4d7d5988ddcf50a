from random import Random
from statistics import fmean

import pytest

from wes_site.forecast.rules import NOMINAL, Sample, learn


def trips(took_s, count=200):
    return [Sample(drive, 4, 2, took_s(drive)) for drive in range(10, 10 + count)]


def test_a_few_commands_teach_nothing():
    assert learn(trips(lambda drive: 2 * drive, 4)) == NOMINAL


def test_slow_driving_is_told_from_slow_handling():
    pace = learn(trips(lambda drive: 1.3 * drive + 10))
    assert (pace.driving, pace.extra_s, pace.samples) == (pytest.approx(1.3), pytest.approx(5), 200)


def test_uneven_times_keep_their_mean_and_their_spread():
    random = Random(1)
    samples = trips(lambda drive: (drive + 4) * random.uniform(0.9, 1.7))
    pace = learn(samples)
    assert sum(map(pace.seconds, samples)) == pytest.approx(sum(one.took_s for one in samples))
    assert (fmean(pace.spread), max(pace.spread) / min(pace.spread) > 1.6) == (pytest.approx(1, abs=0.001), True)


def test_a_pick_that_stood_through_lunch_counts_for_little():
    assert learn([Sample(0, 0, 1, 10)] * 99 + [Sample(0, 0, 1, 3600)]).extra_s == pytest.approx(10.3)


def test_waits_in_traffic_are_not_learned_since_the_forecast_plays_them_again():
    assert learn(trips(lambda drive: drive + 4 + 30 * (drive % 2)), meets_traffic=True).driving == pytest.approx(1)
