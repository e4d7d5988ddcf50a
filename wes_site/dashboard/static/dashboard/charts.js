// The shift's four charts, from the server's buckets of half a minute. Chart.js comes with the admin's theme.

import { language, siteClock, start } from "./page.js";
import { EDGE, LANE, QUIET } from "./drawing.js";

const MOST_POINTS = 48;
const LEAST_POINTS = 10;
const clock = siteClock("short"), exactClock = siteClock("medium");

const MEASURES = {
  throughput: ({ seconds, completed }) => (seconds ? completed / seconds * 3600 : null),
  taskTime: ({ completed, taskS }) => (completed ? taskS / completed : null),
  fleetUse: ({ seconds, workedS }, vehicles) => (
    seconds && vehicles ? Math.min(100, 100 * workedS / seconds / vehicles) : null),
  backlog: ({ backlog }) => backlog,
};

const sum = (buckets) => buckets.reduce((sums, [second, [seconds, completed, taskS, workedS, backlog]]) => ({
  at: (second + seconds) * 1000, seconds: sums.seconds + seconds, completed: sums.completed + completed,
  taskS: sums.taskS + taskS, workedS: sums.workedS + workedS, backlog,
}), { seconds: 0, completed: 0, taskS: 0, workedS: 0, backlog: 0 });

export class Charts {
  constructor(panel) {
    this.figures = [...panel.querySelectorAll("figure")].map((figure) => ({
      measure: MEASURES[figure.dataset.chart], headline: figure.querySelector("b"), chart: lineChart(figure),
    }));
  }

  // Returns how many tasks were completed in the period.
  show(history, hours, vehicles) {
    const buckets = [...history].map(([second, row]) => [Number(second), row])
      .sort(([a], [b]) => a - b).slice(-hours * 3600 / start.bucketS);
    const stepS = Math.ceil(buckets.length / MOST_POINTS) * start.bucketS, groups = [];
    buckets.forEach((bucket, position) => {
      if (!position || bucket[0] % stepS === 0) groups.push([]);
      groups.at(-1).push(bucket);
    });
    // A point that has only just begun would jump about.
    if (groups.length > 1 && sum(groups.at(-1)).seconds < stepS / 2) groups.at(-2).push(...groups.pop());
    const points = groups.map(sum), whole = sum(buckets);
    for (const { measure, headline, chart } of this.figures) {
      headline.textContent = measure(whole, vehicles)?.toLocaleString(language, { maximumFractionDigits: 0 }) ?? "–";
      chart.data.datasets[0].data = points.map((point) => ({ x: point.at, y: measure(point, vehicles) }));
      chart.data.datasets[0].pointRadius = points.length < LEAST_POINTS ? 2 : 0;
      const last = whole.at ?? Date.now();
      Object.assign(chart.options.scales.x, { min: Math.min(points[0]?.at ?? last, last - 180_000), max: last });
      chart.update();
    }
    return whole.completed;
  }
}

function lineChart(figure) {
  const ticks = { color: QUIET, font: { size: 11 }, maxRotation: 0 }, border = { color: EDGE };
  const line = { data: [], borderColor: QUIET, borderWidth: 1.5, backgroundColor: "#5d677122", fill: true };
  return new Chart(figure.querySelector("canvas"), {
    type: "line",
    data: { datasets: [{ ...line, spanGaps: true, pointBackgroundColor: QUIET, clip: 4 }] },
    options: {
      animation: false, maintainAspectRatio: false, locale: language, interaction: { mode: "index", intersect: false },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          callbacks: { title: ([{ raw }]) => exactClock.format(raw.x), label: ({ raw }) => raw.y?.toFixed(0) },
        },
      },
      scales: {
        x: {
          type: "linear", border, grid: { display: false },
          ticks: { ...ticks, count: 4, align: "inner", callback: (at) => clock.format(at) },
        },
        y: {
          min: 0, max: figure.dataset.chart === "fleetUse" ? 100 : undefined, border, grid: { color: LANE },
          ticks: { ...ticks, maxTicksLimit: 3, precision: 0 }, afterFit: (axis) => { axis.width = 44; },
        },
      },
    },
  });
}
