// The live floor: it joins the two sockets to the map, the charts and the lists.

import { offerActions, offerPause } from "./actions.js";
import { ZOOM_STEP } from "./camera.js";
import { Charts } from "./charts.js";
import { Details } from "./details.js";
import { byId, element, picker, showRows } from "./elements.js";
import { Floor, isUnfit } from "./floor.js";
import { FloorMap } from "./map.js";
import { language, say, siteClock, start } from "./page.js";
import { request } from "./requests.js";
import { offerSearch } from "./search.js";
import { keepListening } from "./sockets.js";

const SHOWN_DEVICES = 50;
const RETRY_MS = 1000;

const floor = new Floor();
export const map = new FloorMap(floor, byId("ground"), byId("traffic"), {
  onPick: (thing) => details.show(thing, { isInView: true }),
  onLevel: showLevels,
});
const details = new Details(byId("details"), map);
const charts = new Charts(byId("charts"));
const clock = siteClock("medium");
const byCode = new Intl.Collator(language, { numeric: true }).compare;
const timeOf = (at) => element("time", { dateTime: at }, clock.format(new Date(at)));
let drawnLayout;

// A level's button is amber while a device on it gets no work, so that trouble out of view is seen.
function showLevels() {
  const troubled = new Set([...floor.positions].filter(([code]) => isUnfit(floor.devices.get(code))).map(([, at]) => at[2]));
  showRows(byId("levels"), (floor.levels.size < 2 ? [] : [...floor.levels.keys()]).map((level) => element("button", {
    value: level, ariaPressed: level === map.levelNo, className: troubled.has(level) ? "unfit" : "",
  }, say("level", { level }))));
}

function showPause() {
  byId("paused").hidden = !floor.paused || floor.stopped;
  byId("stopped").hidden = !floor.stopped;
  byId("pause-failed").hidden = true;
  const isOffered = { yes: !floor.paused, stop: floor.steers && !floor.stopped, no: floor.paused };
  for (const button of document.querySelectorAll("button[name=paused]")) button.hidden = !isOffered[button.value];
  for (const part of document.querySelectorAll(".steered, .unsteered")) {
    part.hidden = part.matches(".steered") !== floor.steers;
  }
}

const show = {
  paused: showPause,
  stopped: showPause,
  steers: showPause,
  async layout() {
    const wanted = floor.layout, isFirst = !drawnLayout;
    if (wanted === drawnLayout) return;
    const plan = await request(byId("map").dataset.plan).then((answer) => answer.json()).catch(() => null);
    if (!plan) return void setTimeout(show.layout, RETRY_MS);
    if (wanted !== floor.layout) return;
    drawnLayout = wanted;
    floor.setPlan(plan);
    map.showLevel();
    byId("no-floor").hidden = floor.places.size > 0;
    if (isFirst) details.showFromAddress();
  },
  devices() {
    const devices = [...floor.devices].sort(([a, one], [b, other]) => isUnfit(other) - isUnfit(one) || byCode(a, b));
    const rows = devices.slice(0, SHOWN_DEVICES).map(([code, state]) => element(
      "li", { className: isUnfit(state) ? "unfit" : "" }, picker("device", code, code),
      state[1] && !isUnfit(state) ? say("carrying", { code: state[1] }) : say(state[0])));
    const count = devices.length - rows.length;
    showRows(byId("devices"), count ? [...rows, element("li", {}, say("moreDevices", { count }))] : rows);
    showLevels();
  },
  counts() {
    for (const tile of document.querySelectorAll("[data-count]")) {
      const count = tile.dataset.count.split(" ").reduce((sum, name) => sum + (floor.counts.get(name) ?? 0), 0);
      tile.querySelector("b").textContent = count.toLocaleString();
      tile.classList.toggle("raised", count > 0 && tile.matches(".alarm, .caution"));
    }
  },
  history() {
    const completed = charts.show(floor.history, Number(byId("hours").value), floor.positions.size);
    byId("done").querySelector("b").textContent = completed.toLocaleString();
  },
  alarms: () => showRows(byId("alarms"), floor.alarms.map(({ at, message }) =>
    element("li", {}, timeOf(at), element("a", { href: "/alarms" }, message[language])))),
  waits: () => showRows(byId("waits"), floor.waits.map(({ count, detail }) =>
    element("li", {}, element("b", {}, count), element("a", { href: "/waiting" }, detail[language])))),
};

function showChanges(message) {
  const names = Object.keys(message.parts);
  floor.apply(message);
  for (const name of names) show[name]?.();
  if (names.length) map.redraw({ ground: names.some((name) => ["standing", "closed", "cut"].includes(name)) });
}

function showEvent({ type, at, data }) {
  // A task without a ref serves an order, which has its own message.
  const name = type === "task.status_changed" && data.to === "COMPLETED" && data.ref ? "task.completed" : type;
  if (!Object.hasOwn(start.texts, name)) return;
  const href = name === "task.completed" ? `/tasks/${data.task_id}` : `/orders/${encodeURIComponent(data.order_id)}`;
  const messages = byId("messages");
  messages.prepend(element("li", {}, timeOf(at), element("a", { href }, say(name, data))));
  while (messages.children.length > start.shownMessages) messages.lastChild.remove();
}

const connected = {};
const connectionOf = (name) => (isOpen) => {
  connected[name] = isOpen;
  const isLost = Object.values(connected).includes(false);
  byId("disconnected").hidden = !isLost;
  byId("connection").hidden = !(connected.floor && connected.events);
  document.body.classList.toggle("stale", isLost);
};

byId("levels").onclick = ({ target }) => target.value && map.showLevel(Number(target.value));
byId("zoom").onclick = ({ target: { dataset: { zoom } } }) => {
  if (zoom === "fit") map.fit();
  else if (zoom) map.camera.zoom(zoom === "in" ? ZOOM_STEP : 1 / ZOOM_STEP);
};
byId("hours").onchange = show.history;
offerActions(byId("details"), byId("confirm"), () => details.refresh());
if (byId("pause")) offerPause(byId("pause"), byId("pause-failed"));
offerSearch(byId("search"), byId("found"));

let after = start.after;
start.recent.forEach(showEvent);
keepListening(() => "/ws/floor", { onMessage: showChanges, onChange: connectionOf("floor"), silenceMs: 5000 });
keepListening(() => `/ws/events?after=${after}`, {
  onMessage(event) {
    after = event.seq;
    showEvent(event);
  },
  onChange: connectionOf("events"),
  // It has no keep-alive, so it learns of a dead connection from the other socket.
  isDead: () => connected.floor === false,
});
