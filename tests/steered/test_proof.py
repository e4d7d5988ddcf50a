"""The proof on steered vehicles: that seeds pass, and that broken traffic control does not get past it."""

import pytest

from dispatch.traffic.control import Traffic
from dispatch.traffic.timetable import Timetable
from wes_site.simulator.proof import steered


# In 784 a vehicle comes back to a station that it left a rack at. In 886 a lost load is in a slot that is claimed.
@pytest.mark.parametrize("seed", [*range(1, 9), 784, 886])
def test_a_shift_with_mishaps_keeps_every_promise(play, seed):
    assert play(seed, steered.prove) == [], f"Repeat it with: manage.py prove --only steered --seed {seed}"


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        ((Timetable, "passing_before", lambda table, visit: None), "collided"),
        ((Traffic, "_clear_the_settled", lambda traffic, now: traffic._settled_anew.clear()), "still"),
    ],
)
def test_broken_steering_is_found(play, monkeypatch, broken, words):
    monkeypatch.setattr(*broken)
    assert any(words in promise for seed in range(1, 9) for promise in play(seed, steered.prove))
