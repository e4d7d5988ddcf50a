// A station's wall: each slot with its order and tote, and what is to be taken out.
import { byId, element, showRows } from "../elements.js";

const DEPARTURES_SHOWN = 6;

function sentence(kind, about) {
  return byId("walls").getAttribute(`data-${kind}-${about.state}`).replace(/{(\w+)}/g, (_, name) => about[name]);
}

function tile(slot, isTarget) {
  const className = [slot.state ?? "free", isTarget ? "target" : ""].join(" ");
  const details = slot.order_id ? [slot.order_id, `${slot.picked} / ${slot.units}`, slot.tote ?? ""] : [];
  return element("li", { className }, element("b", {}, slot.slot), ...details.map((text) => element("span", {}, text)));
}

// They stand above the work, since on a handheld the wall is out of sight.
function notices(wall, isOneOfSeveral) {
  const notice = (text) => element("p", { className: "notice" }, isOneOfSeveral ? `${wall.station} · ${text}` : text);
  const toClear = wall.slots.filter((slot) => slot.tote && slot.state !== "picking");
  return [
    ...toClear.map((slot) => notice(sentence("tote", slot))),
    ...wall.departures.slice(0, 1).map((one) => notice(sentence("goods", one))),
  ];
}

function parts(wall, job) {
  const isTarget = ({ slot }) => job?.start_point === wall.station && job.slot === slot;
  return [
    element("h2", {}, wall.station),
    element("ol", { className: "wall" }, ...wall.slots.map((slot) => tile(slot, isTarget(slot)))),
    ...wall.departures.slice(1, DEPARTURES_SHOWN).map((one) => element("p", { className: "none" }, sentence("goods", one))),
  ];
}

export function drawWalls(walls, job) {
  byId("walls").hidden = !walls.length;
  showRows(byId("to-clear"), walls.flatMap((wall) => notices(wall, walls.length > 1)));
  showRows(byId("walls"), walls.flatMap((wall) => parts(wall, job)));
}
