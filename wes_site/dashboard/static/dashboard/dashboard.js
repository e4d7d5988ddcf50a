// Every code and message reaches the page as a text node, never as markup.

import { FloorMap } from "./map.js";
import { keepListening } from "./sockets.js";

const byId = (id) => document.getElementById(id);
const start = JSON.parse(byId("start").textContent);
const map = new FloorMap(byId("ground"), byId("traffic"));
const clock = new Intl.DateTimeFormat(document.documentElement.lang, {
  timeZone: start.timeZone, timeStyle: "medium", hourCycle: "h23",
});
const say = (name, values) => start.texts[name].replace(/%\((\w+)\)s/g, (_, key) => values[key]);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const timeOf = (at) => element("time", { dateTime: at }, clock.format(new Date(at)));

// Leaves unchanged rows alone, so that a click on one is not lost to a refresh.
function showRows(id, rows) {
  const list = byId(id);
  rows.forEach((row, position) => {
    const shown = list.children[position];
    if (!shown) list.append(row);
    else if (!shown.isEqualNode(row)) shown.replaceWith(row);
  });
  while (list.children.length > rows.length) list.lastChild.remove();
}

const show = {
  paused(isPaused) {
    byId("paused").hidden = !isPaused;
    for (const button of document.querySelectorAll("button[name=paused]")) {
      button.hidden = (button.value === "yes") === isPaused;
    }
  },
  async layout() {
    map.setPlan(await (await fetch(byId("map").dataset.plan)).json());
    byId("no-floor").hidden = map.places.length > 0;
    byId("level").hidden = map.levels.length < 2;
    byId("level").replaceChildren(...map.levels.map(
      (level) => element("option", { value: level, selected: level === map.level }, say("level", { level }))));
  },
  standing: (standing) => map.setStanding(standing),
  devices(devices) {
    map.setVehicles(devices.filter((device) => device.drives));
    showRows("devices", devices.map(({ code, link, unfit, condition }) =>
      element("li", { className: unfit ? "unfit" : "" }, element("a", { href: link }, code), condition)));
  },
  counts(counts) {
    for (const tile of document.querySelectorAll("[data-count]")) {
      const count = tile.dataset.count.split(" ").reduce((sum, name) => sum + (counts[name] ?? 0), 0);
      tile.querySelector("b").textContent = count.toLocaleString();
      tile.classList.toggle("raised", count > 0 && tile.matches(".alarm, .caution"));
    }
  },
  alarms: (alarms) => showRows("alarms", alarms.map(({ at, link, message }) =>
    element("li", {}, timeOf(at), element("a", { href: link }, message)))),
  waits: (waits) => showRows("waits", waits.map(({ count, detail }) =>
    element("li", {}, element("b", {}, count), detail))),
};

function showEvent({ type, at, data }) {
  // A task without a ref serves an order, which has its own message.
  const name = type === "task.status_changed" && data.to === "COMPLETED" && data.ref ? "task.completed" : type;
  if (!Object.hasOwn(start.texts, name)) return;
  const messages = byId("messages");
  messages.prepend(element("li", {}, timeOf(at), say(name, data)));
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

let after = start.after;
start.recent.forEach(showEvent);
byId("level").onchange = (event) => map.setLevel(Number(event.target.value));
keepListening(() => "/ws/floor", {
  onMessage: (changes) => Object.entries(changes).forEach(([part, value]) => show[part](value)),
  onChange: connectionOf("floor"),
  silenceMs: 5000,
});
keepListening(() => `/ws/events?after=${after}`, {
  onMessage(event) {
    after = event.seq;
    showEvent(event);
  },
  onChange: connectionOf("events"),
});
