"""Finding the containers that must make way."""

from collections.abc import Iterator, Sequence

from dispatch.assignment.rules.journeys import DueStep
from dispatch.assignment.rules.waits import Cause, Wait
from warehouse.layout import Layout

# A container that waits for one of these will not leave by itself soon.
STUCK = (
    Cause.FULL,
    Cause.HELD,
    Cause.DISABLED,
    Cause.BLOCKED,
    Cause.WAY_BLOCKED,
    Cause.NO_WAY,
    Cause.WRONG_TYPE,
    Cause.REAR_IN_USE,
)


def deadlocks(delays: Sequence[tuple[DueStep, Wait]], floor: Layout) -> Iterator[list[DueStep]]:
    """Groups of steps, least urgent first. Moving any one's container aside undoes its group.

    A group is a circle of containers that need each other's places, or one that is stuck on a wanted transfer point.
    """
    wants: dict[str, tuple[DueStep, str]] = {}
    wanted = set()
    for step, wait in delays:
        if wait.cause == Cause.FULL:
            wanted.add(wait.subject)
            if step.stands_at:
                wants.setdefault(step.stands_at, (step, wait.subject))
    in_circles: set[str] = set()
    visited: set[str] = set()
    for place in wants:
        trail = []
        while place in wants and place not in visited:
            visited.add(place)
            trail.append(place)
            place = wants[place][1]
        if place in trail:
            circle = trail[trail.index(place) :]
            in_circles.update(circle)
            yield sorted((wants[code][0] for code in circle), key=lambda step: (step.priority, -step.task_id))
    for step, wait in delays:
        is_wanted = step.stands_at in wanted and step.stands_at not in in_circles
        if is_wanted and wait.cause in STUCK and floor[str(step.stands_at)].kind == "transfer":
            yield [step]
