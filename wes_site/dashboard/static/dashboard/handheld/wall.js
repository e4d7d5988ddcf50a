// A station's wall: each slot with its order and tote, and what is to be taken out.
import { byId, element, showRows } from "../elements.js";

const DEPARTURES_SHOWN = 3;

function sentence(kind, about) {
  return byId("walls").getAttribute(`data-${kind}-${about.state}`).replace(/{(\w+)}/g, (_, name) => about[name]);
}

function tile(slot, isTarget) {
  const className = [slot.state ?? "free", isTarget ? "target" : ""].join(" ");
  const details = slot.order_id ? [slot.order_id, `${slot.picked} / ${slot.units}`, slot.tote ?? ""] : [];
  return element("li", { className }, element("b", {}, slot.slot), ...details.map((text) => element("span", {}, text)));
}

function parts(wall, job) {
  const toClear = wall.slots.filter((slot) => slot.tote && slot.state !== "picking");
  const isTarget = ({ slot }) => job?.start_point === wall.station && job.slot === slot;
  return [
    element("h2", {}, wall.station),
    ...toClear.map((slot) => element("p", { className: "notice" }, sentence("tote", slot))),
    ...wall.departures.slice(0, DEPARTURES_SHOWN).map((one) => element(
      "p", { className: one.state === "finished" ? "none" : "notice" }, sentence("goods", one))),
    element("ol", { className: "wall" }, ...wall.slots.map((slot) => tile(slot, isTarget(slot)))),
  ];
}

export function drawWalls(walls, job) {
  byId("walls").hidden = !walls.length;
  showRows(byId("walls"), walls.flatMap((wall) => parts(wall, job)));
}
