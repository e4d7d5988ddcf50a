"""Runs side by side: as a table, as sentences, and as one HTML page that needs nothing else."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from wes_site.simulator.comparing.rules import LATE, ORDER_TIME, TASK_TIME, Target, Trial, vehicles_needed

CHART_LIBRARY = "unfold/js/chart/chart.js"
JUDGED = {
    LATE: gettext_lazy("Late orders"),
    ORDER_TIME: gettext_lazy("p99 order lead time (s)"),
    TASK_TIME: gettext_lazy("p99 task time (s)"),
}
CONDITIONS = {
    LATE: gettext_lazy("with no more late orders than %(limit)s"),
    ORDER_TIME: gettext_lazy("with a p99 order lead time within %(limit)s s"),
    TASK_TIME: gettext_lazy("with a p99 task time within %(limit)s s"),
}
Measure = tuple[Any, Callable[[Trial], float]]


def _measures(target: Target) -> list[Measure]:
    """The one that decides comes first."""
    return [
        (JUDGED[target.measure], lambda run: run.result[target.measure]),
        (_("Mean task time (s)"), lambda run: run.result["task_time_mean_s"]),
        (_("Last task ends (s)"), lambda run: run.result["makespan_s"]),
        (_("Empty travel (m)"), lambda run: run.result["empty_travel_m"]),
        (_("Vehicles busy (%)"), lambda run: 100 * run.busy_share),
    ]


def table(runs: Sequence[Trial], target: Target) -> tuple[list[str], list[list[str]]]:
    heads, measures = [_("Policy"), _("Vehicles"), _("Tasks done"), _("Unfinished"), _("Violations")], _measures(target)
    rows = []
    for run in runs:
        counts = run.result["tasks_completed"], run.result["tasks_unfinished"], len(run.result["violations"])
        figures = run.vehicles, *counts, *(measure(run) for _name, measure in measures)
        rows.append([run.policy, *(f"{figure:,.0f}" for figure in figures)])
    return [*heads, *(str(name) for name, _measure in measures)], rows


def verdicts(runs: Sequence[Trial], target: Target) -> list[str]:
    sentences, condition = [], CONDITIONS[target.measure] % {"limit": f"{target.limit:,g}"}
    for policy, vehicles in vehicles_needed(runs, target).items():
        if vehicles is None:
            text = _("With %(policy)s, no fleet tried finishes the work %(condition)s.")
        else:
            text = ngettext(
                "With %(policy)s, %(vehicles)d vehicle is the smallest fleet tried that finishes the work "
                "%(condition)s.",
                "With %(policy)s, %(vehicles)d vehicles are the smallest fleet tried that finishes the work "
                "%(condition)s.",
                vehicles,
            )
        sentences.append(text % {"policy": policy, "vehicles": vehicles, "condition": condition})
    if target.measure == LATE and target.limit:
        sentences.append(_("No fleet tried meets every due time. Try a larger one, or look at stations and stock."))
    return sentences


def page(runs: Sequence[Trial], target: Target, inputs: dict[str, Any]) -> str:
    (heads, rows), measures = table(runs, target), _measures(target)
    needed = vehicles_needed(runs, target)
    charts = {
        "policies": list(needed),
        "sizes": sorted({run.vehicles for run in runs}),
        "target": target.limit,
        "runs": [
            run._asdict() | {"result": None, "figures": [round(measure(run), 1) for _name, measure in measures]}
            for run in runs
        ],
        "texts": {"vehicles": _("Vehicles"), "target": _("Target"), "minutes": _("Minutes")},
    }
    context = {
        "verdicts": verdicts(runs, target),
        "is_by_due_times": target.measure == LATE,
        "heads": heads,
        "rows": [(run, needed[run.policy] == run.vehicles, row) for run, row in zip(runs, rows, strict=True)],
        "measures": [name for name, _measure in measures],
        "charts": charts,
        "library": Path(str(finders.find(CHART_LIBRARY))).read_text(encoding="utf-8"),
    }
    return render_to_string("simulator/report.html", inputs | context)
