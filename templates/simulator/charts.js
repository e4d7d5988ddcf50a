const { policies, sizes, target, runs, texts } = JSON.parse(document.getElementById("charts").textContent);
// Told apart by people with any kind of colour vision.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b7280"];

const runsOf = (policy) => runs.filter((run) => run.policy === policy);

function series(label, n, data, more) {
  const colour = COLOURS[n % COLOURS.length];
  return { label, data, borderColor: colour, backgroundColor: colour, borderWidth: 2, ...more };
}

function draw(canvas, datasets, x) {
  const scales = { x: { type: "linear", ...x }, y: { beginAtZero: true } };
  const plugins = { legend: { position: "bottom", labels: { boxWidth: 12 } } };
  new Chart(canvas, { type: "line", data: { datasets }, options: { animation: false, aspectRatio: 1.4, scales, plugins } });
}

document.querySelectorAll(".by-size").forEach((canvas, measure) => {
  const datasets = policies.map((policy, n) =>
    series(policy, n, runsOf(policy).map((run) => ({ x: run.vehicles, y: run.figures[measure] })), { pointRadius: 4 }),
  );
  if (measure === 0) {
    const level = sizes.map((x) => ({ x, y: target }));
    datasets.push(series(texts.target, COLOURS.length - 1, level, { borderDash: [5, 4], borderWidth: 1, pointRadius: 0 }));
  }
  const afterBuildTicks = (axis) => (axis.ticks = sizes.map((value) => ({ value })));
  draw(canvas, datasets, { title: { display: true, text: texts.vehicles }, offset: true, bounds: "data", afterBuildTicks });
});

document.querySelectorAll(".over-time").forEach((canvas, n) => {
  const datasets = runsOf(policies[n]).map((run, size) =>
    series(String(run.vehicles), size, run.unfinished.map(([second, y]) => ({ x: second / 60, y })), { pointRadius: 0 }),
  );
  const suggestedMax = Math.max(...runs.map((run) => run.unfinished.at(-1)[0])) / 60;
  draw(canvas, datasets, { title: { display: true, text: texts.minutes }, suggestedMax });
});
