"""Learning how long devices really take, from the commands that they have finished."""

from collections.abc import Sequence
from statistics import correlation, fmean, linear_regression, median, pstdev
from typing import NamedTuple

FEWEST_SAMPLES = 5
FEWEST_FOR_A_LINE, WEAKEST_CORRELATION = 20, 0.5
# One command that stood through a break or a repair counts as no more than this many times the usual.
OUTLIER = 4
UNHINDERED_QUANTILE = 0.2
SPREAD_POINTS = 50
SHORTEST_S = 0.001


class Sample(NamedTuple):
    driving_s: float  # By the site file, as is the next.
    handling_s: float
    handlings: int
    took_s: float


class Pace(NamedTuple):
    """A command takes `driving` × its nominal drive + `handling` × its nominal handling + `extra_s` for each."""

    driving: float = 1
    handling: float = 1
    extra_s: float = 0
    samples: int = 0
    spread: Sequence[float] = ()  # Factors by which single commands differ from that. Their mean is 1.

    def seconds(self, sample: Sample) -> float:
        return self.driving * sample.driving_s + self.handling * sample.handling_s + self.extra_s * sample.handlings


NOMINAL = Pace()


def learn(samples: Sequence[Sample], meets_traffic: bool = False) -> Pace:
    """The forecast plays traffic itself, so vehicles that meet it are judged by their least hindered trips."""
    if len(samples) < FEWEST_SAMPLES:
        return NOMINAL
    if meets_traffic:
        ratio = sorted(one.took_s / _nominal_s(one) for one in samples)[int(UNHINDERED_QUANTILE * len(samples))]
        return Pace(max(ratio, SHORTEST_S), ratio, 0, len(samples))
    usual = median(one.took_s / _nominal_s(one) for one in samples)
    typical_s = median(one.took_s for one in samples)
    tamed = [one._replace(took_s=min(one.took_s, OUTLIER * max(typical_s, usual * _nominal_s(one)))) for one in samples]
    pace = _line_through(tamed) or _in_proportion(tamed)
    return pace._replace(samples=len(samples), spread=_spread(tamed, pace))


def _nominal_s(sample: Sample) -> float:
    return max(SHORTEST_S, sample.driving_s + sample.handling_s)


def _line_through(samples: Sequence[Sample]) -> Pace | None:
    """Tells driving from handling, if the trips differ enough in length to show that."""
    drives, times = [one.driving_s for one in samples], [one.took_s for one in samples]
    if len(samples) < FEWEST_FOR_A_LINE or pstdev(drives) < SHORTEST_S or not pstdev(times):
        return None
    slope, intercept = linear_regression(drives, times)
    if correlation(drives, times) < WEAKEST_CORRELATION or intercept < 0:
        return None
    return Pace(slope, 0, intercept / fmean(one.handlings for one in samples))


def _in_proportion(samples: Sequence[Sample]) -> Pace:
    took_s = sum(one.took_s for one in samples)
    if not any(one.driving_s > SHORTEST_S for one in samples):
        return Pace(1, 0, took_s / sum(one.handlings for one in samples))
    ratio = max(SHORTEST_S, took_s / sum(map(_nominal_s, samples)))
    return Pace(ratio, ratio)


def _spread(samples: Sequence[Sample], pace: Pace) -> list[float]:
    """Uneven times make queues, so work with the mean time throughout would end too soon."""
    factors = sorted(max(SHORTEST_S, one.took_s) / max(SHORTEST_S, pace.seconds(one)) for one in samples)
    points = [factors[int((n + 0.5) * len(factors) / SPREAD_POINTS)] for n in range(SPREAD_POINTS)]
    mean = fmean(points)
    return [round(point / mean, 3) for point in points]
