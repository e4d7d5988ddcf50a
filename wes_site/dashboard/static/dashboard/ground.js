// The map's lower layer: paths, places, what stands in them, and blocks. It is drawn only when one of them changes.

import {
  CAUTION, CAUTION_BACK, EDGE, EMPTY, INK, LANE, LOAD, MOST_LABELS, PANEL, QUIET,
  cleared, isNamed, labeller, placeSize, slotSize, stroke,
} from "./drawing.js";

// From these sizes of a slot, in pixels, each detail can be made out and is worth its time.
export const SHOWN_FROM = { paths: 7, edges: 12, arrows: 20, slotCodes: 44 };
const FEW_PATHS = 1500;

export function drawGround(canvas, camera, floor, level) {
  const pen = cleared(canvas, camera), slot = slotSize(camera);
  const line = ({ start, end, points = [start, end] }) => {
    pen.moveTo(camera.px(start.x), camera.py(start.y));
    for (const { x, y } of points.slice(1)) pen.lineTo(camera.px(x), camera.py(y));
  };
  if (showsPaths(level, slot)) drawPaths(pen, camera, level.paths, line);
  pen.beginPath();
  level.belts.forEach(line);
  stroke(pen, EDGE, Math.max(3, slot / 3), [2, 2]);

  const seen = level.places.filter((place) => camera.sees(place, slot + 40));
  drawPlaces(pen, camera, floor, seen.filter((place) => place.kind !== "waypoint"), slot);
  for (const place of seen) {
    if (floor.closed.has(place.code)) drawClosed(pen, camera, place, slot, floor.closed.get(place.code));
  }
  pen.beginPath();
  for (const [start, end] of floor.cut.map((ends) => ends.map((code) => floor.places.get(code)))) {
    if (!(start && end && floor.levels.get(start.level) === level)) continue;
    const joins = (path) => (path.start === start && path.end === end) || (path.start === end && path.end === start);
    line(level.paths.find(joins) ?? { start, end });
  }
  stroke(pen, CAUTION, Math.max(4, slot / 4), [5, 2]);
  drawLabels(pen, camera, floor, seen, slot);
}

export const showsPaths = (level, slot) => slot >= SHOWN_FROM.paths || level.paths.length <= FEW_PATHS;

function drawPaths(pen, camera, paths, line) {
  const slot = slotSize(camera);
  const seen = paths.filter(({ start, reach }) => camera.sees(start, reach * camera.scale));
  pen.beginPath();
  seen.forEach(line);
  stroke(pen, LANE, slot < SHOWN_FROM.arrows ? 1 : slot / 8);
  if (slot < SHOWN_FROM.arrows) return;
  pen.beginPath();
  for (const { points } of seen.filter((path) => path.isOneWay)) {
    const [start, end] = points.slice(Math.floor(points.length / 2) - 1);
    const [x, y] = [camera.px((start.x + end.x) / 2), camera.py((start.y + end.y) / 2)];
    const heading = Math.atan2(end.y - start.y, end.x - start.x);
    for (const side of [-0.6, 0.6]) {
      pen.moveTo(x, y);
      pen.lineTo(x - 7 * Math.cos(heading + side), y - 7 * Math.sin(heading + side));
    }
  }
  stroke(pen, LOAD, 1.5);
}

// A place fills from the bottom, like a tank.
function drawPlaces(pen, camera, floor, places, slot) {
  const hasEdges = slot >= SHOWN_FROM.edges;
  const box = (place, share, inset = 0) => {
    const size = placeSize(place, slot) - 2 * inset;
    pen.fillRect(camera.px(place.x) - size / 2, camera.py(place.y) + size / 2 - size * share, size, size * share);
  };
  const fullness = (place) => Math.min(1, (floor.standing.get(place.code) ?? 0) / place.capacity);
  const edge = (place) => (isNamed(place) ? 1.5 : Number(hasEdges));
  const [named, slots] = [places.filter(isNamed), places.filter((place) => !isNamed(place))];
  for (const [group, colour] of [[slots, hasEdges ? EDGE : EMPTY], [named, QUIET]]) {
    pen.fillStyle = colour;
    for (const place of group) if (edge(place) || fullness(place) < 1) box(place, 1);
    pen.fillStyle = PANEL;
    for (const place of group) if (edge(place) && fullness(place) < 1) box(place, 1, edge(place));
    pen.fillStyle = LOAD;
    for (const place of group) if (fullness(place)) box(place, fullness(place), edge(place));
  }
  if (!hasEdges) return;
  Object.assign(pen, { fillStyle: LOAD, font: `600 ${Math.min(14, slot * 0.6)}px system-ui`, textAlign: "center" });
  for (const { kind, x, y } of slots) if (kind === "parking") pen.fillText("P", camera.px(x), camera.py(y) + 4);
}

function drawClosed(pen, camera, place, slot, why) {
  const size = Math.max(7, placeSize(place, slot)), isBlocked = why === "blocked";
  const [left, top] = [camera.px(place.x) - size / 2, camera.py(place.y) - size / 2];
  if (isBlocked) {
    Object.assign(pen, { fillStyle: CAUTION_BACK, globalAlpha: 0.6 }).fillRect(left, top, size, size);
    pen.globalAlpha = 1;
  }
  pen.beginPath();
  pen.moveTo(left, top + size);
  pen.lineTo(left + size, top);
  if (isBlocked) {
    pen.moveTo(left, top);
    pen.lineTo(left + size, top + size);
    pen.rect(left, top, size, size);
  }
  stroke(pen, isBlocked ? CAUTION : QUIET, isBlocked && size > 12 ? 2 : 1);
}

function drawLabels(pen, camera, floor, seen, slot) {
  const label = labeller(pen), named = seen.filter(isNamed);
  for (const place of named.length <= MOST_LABELS ? named : []) {
    const count = floor.standing.get(place.code) ?? 0;
    const text = place.capacity > 1 && place.kind !== "charger" ? `${place.code}  ${count}/${place.capacity}` : place.code;
    label(text, camera.px(place.x), camera.py(place.y) + placeSize(place, slot) / 2 + 12, QUIET);
  }
  for (const place of slot >= SHOWN_FROM.slotCodes ? seen : []) {
    if (place.kind === "storage") label(place.code, camera.px(place.x), camera.py(place.y) + 4, INK);
  }
}
