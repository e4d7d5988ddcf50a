"""Runs side by side: as a table, as sentences, and as one HTML page that needs nothing else."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from wes_site.simulator.comparing.rules import Trial, vehicles_needed

CHART_LIBRARY = "unfold/js/chart/chart.js"
MEASURES: list[tuple[Any, Callable[[Trial], float]]] = [
    (gettext_lazy("p99 task time (s)"), lambda run: run.result["task_time_p99_s"]),
    (gettext_lazy("Mean task time (s)"), lambda run: run.result["task_time_mean_s"]),
    (gettext_lazy("Last task ends (s)"), lambda run: run.result["makespan_s"]),
    (gettext_lazy("Empty travel (m)"), lambda run: run.result["empty_travel_m"]),
    (gettext_lazy("Vehicles busy (%)"), lambda run: 100 * run.busy_share),
]


def table(runs: Sequence[Trial]) -> tuple[list[str], list[list[str]]]:
    heads = [_("Policy"), _("Vehicles"), _("Tasks done"), _("Unfinished"), _("Violations")]
    rows = []
    for run in runs:
        counts = run.result["tasks_completed"], run.result["tasks_unfinished"], len(run.result["violations"])
        figures = run.vehicles, *counts, *(measure(run) for _name, measure in MEASURES)
        rows.append([run.policy, *(f"{figure:,.0f}" for figure in figures)])
    return [*heads, *(str(name) for name, _measure in MEASURES)], rows


def verdicts(runs: Sequence[Trial], p99_s: float) -> list[str]:
    sentences = []
    for policy, vehicles in vehicles_needed(runs, p99_s).items():
        if vehicles is None:
            text = _("With %(policy)s, no fleet tried finishes the work with a p99 task time within %(seconds)s s.")
        else:
            text = ngettext(
                "With %(policy)s, %(vehicles)d vehicle is the smallest fleet tried that finishes the work "
                "with a p99 task time within %(seconds)s s.",
                "With %(policy)s, %(vehicles)d vehicles are the smallest fleet tried that finishes the work "
                "with a p99 task time within %(seconds)s s.",
                vehicles,
            )
        sentences.append(text % {"policy": policy, "vehicles": vehicles, "seconds": f"{p99_s:,g}"})
    return sentences


def page(runs: Sequence[Trial], p99_s: float, inputs: dict[str, Any]) -> str:
    heads, rows = table(runs)
    needed = vehicles_needed(runs, p99_s)
    charts = {
        "policies": list(needed),
        "sizes": sorted({run.vehicles for run in runs}),
        "target": p99_s,
        "runs": [
            run._asdict() | {"result": None, "figures": [round(measure(run), 1) for _name, measure in MEASURES]}
            for run in runs
        ],
        "texts": {"vehicles": _("Vehicles"), "target": _("Target"), "minutes": _("Minutes")},
    }
    context = {
        "verdicts": verdicts(runs, p99_s),
        "heads": heads,
        "rows": [(run, needed[run.policy] == run.vehicles, row) for run, row in zip(runs, rows, strict=True)],
        "measures": [name for name, _measure in MEASURES],
        "charts": charts,
        "library": Path(str(finders.find(CHART_LIBRARY))).read_text(encoding="utf-8"),
    }
    return render_to_string("simulator/report.html", inputs | context)
