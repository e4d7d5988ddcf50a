// The map's upper layer: devices, their routes, and the mark on what was chosen. It is drawn while anything moves.

import { isUnfit } from "./floor.js";
import {
  CAUTION, CAUTION_BACK, CHOSEN, INK, MOST_LABELS, PANEL, QUIET,
  cleared, fixtureSpot, labeller, nearestOn, placeSize, slotSize, stroke, vehicleRadius,
} from "./drawing.js";

export function vehiclesInView(camera, floor, levelNo, time) {
  const seen = [];
  for (const [code, glide] of floor.glides) {
    if (glide.level !== levelNo) continue;
    const at = floor.vehicleAt(code, time);
    if (camera.sees(at, 40)) seen.push({ code, at, x: camera.px(at.x), y: camera.py(at.y) });
  }
  return seen;
}

export function unknownInView(camera, floor, levelNo) {
  return [...floor.unknown].filter(([, [, x, y, level]]) => level === levelNo && camera.sees({ x, y }, 40))
    .map(([code, [name, x, y]]) => ({ code, name, x: camera.px(x), y: camera.py(y) }));
}

export function drawTraffic(canvas, camera, floor, levelNo, chosen, time) {
  const pen = cleared(canvas, camera), slot = slotSize(camera), radius = vehicleRadius(slot);
  const vehicles = vehiclesInView(camera, floor, levelNo, time), label = labeller(pen);
  // The routes and names of a crowd would hide the floor.
  const isCrowded = vehicles.length > MOST_LABELS;
  for (const vehicle of vehicles) {
    if (isCrowded && vehicle.code !== chosen.device) continue;
    const plan = floor.plans.get(vehicle.code);
    if (plan) drawPlan(pen, camera, plan, radius, vehicle.code === chosen.device);
    else drawRoute(pen, camera, floor, vehicle, chosen);
  }
  for (const vehicle of unknownInView(camera, floor, levelNo)) {
    pen.beginPath();
    pen.arc(vehicle.x, vehicle.y, radius, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: CAUTION_BACK }).fill();
    stroke(pen, CAUTION, 2, [3, 3]);
    label(`? ${vehicle.name}`, vehicle.x, vehicle.y - radius - 5, CAUTION);
  }
  for (const fixture of floor.levels.get(levelNo).fixtures) {
    const spot = fixtureSpot(fixture, camera);
    drawFixture(pen, spot, floor.devices.get(fixture.code) ?? ["idle"]);
    if (fixture.code === chosen.device) ring(pen, spot, spot.radius);
  }
  for (const vehicle of vehicles) {
    const state = floor.devices.get(vehicle.code), size = Math.round(2 * radius);
    const image = vehicleImage(size, isUnfit(state), Boolean(state[1]));
    pen.drawImage(image, vehicle.x - size / 2 - 2, vehicle.y - size / 2 - 2, size + 4, size + 4);
  }
  for (const vehicle of vehicles) {
    if (vehicle.code === chosen.device) ring(pen, vehicle, radius);
    if (!isCrowded || vehicle.code === chosen.device) label(vehicle.code, vehicle.x, vehicle.y - radius - 5, INK);
  }
  drawChosenGround(pen, camera, floor, levelNo, chosen);
}

// Copying a picture is several times as fast as drawing a circle.
const images = new Map();

function vehicleImage(size, unfit, isLoaded) {
  const key = `${size} ${unfit} ${isLoaded} ${devicePixelRatio}`;
  if (!images.has(key)) {
    const canvas = document.createElement("canvas"), colour = unfit ? CAUTION : INK;
    const pen = cleared(canvas, { width: size + 4, height: size + 4 });
    pen.arc(size / 2 + 2, size / 2 + 2, size / 2, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: isLoaded ? colour : unfit ? CAUTION_BACK : PANEL }).fill();
    stroke(pen, colour, size > 10 ? 2.5 : 1.5);
    images.set(key, canvas);
  }
  return images.get(key);
}

// Only what lies ahead of the vehicle.
function drawRoute(pen, camera, floor, { code, at }, chosen) {
  const way = floor.routes.get(code);
  if (!way) return;
  const ahead = way.slice(1)
    .map((corner, position) => ({ ...nearestOn(way[position], corner, [at.x, at.y]), position }))
    .reduce((best, other) => (other.distance <= best.distance ? other : best));
  drawDashed(pen, camera, [ahead.point, ...way.slice(ahead.position + 1)], code === chosen.device);
}

// What a steered vehicle holds is a band of its own width. Its horizon, which may still change, is dashed.
function drawPlan(pen, camera, { base, horizon, ground }, radius, isChosen) {
  pen.save();
  Object.assign(pen, { globalAlpha: 0.3, lineCap: "round", lineJoin: "round" });
  pen.beginPath();
  for (const line of [base, ...ground.map((point) => [point, point])]) {
    line.forEach(([x, y], position) => pen[position ? "lineTo" : "moveTo"](camera.px(x), camera.py(y)));
  }
  stroke(pen, isChosen ? CHOSEN : QUIET, 2 * radius);
  pen.restore();
  if (horizon.length) drawDashed(pen, camera, horizon, isChosen);
}

function drawDashed(pen, camera, way, isChosen) {
  const points = way.map(([x, y]) => [camera.px(x), camera.py(y)]);
  const [colour, width] = isChosen ? [CHOSEN, 2.5] : [QUIET, 1.5];
  pen.beginPath();
  // Backwards, so that the dashes stand still as the line shortens.
  points.reverse().forEach((point) => pen.lineTo(...point));
  stroke(pen, colour, width, [5, 4]);
  pen.beginPath();
  pen.arc(...points[0], width + 1.5, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: colour }).fill();
}

function drawFixture(pen, { x, y, radius }, state) {
  const colour = isUnfit(state) ? CAUTION : QUIET;
  pen.beginPath();
  for (const [right, down] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) pen.lineTo(x + right * radius, y + down * radius);
  pen.closePath();
  Object.assign(pen, { fillStyle: state[0] === "idle" ? PANEL : colour }).fill();
  stroke(pen, colour, 1.5);
}

function ring(pen, { x, y }, radius) {
  pen.beginPath();
  pen.arc(x, y, radius + 5, 0, 2 * Math.PI);
  stroke(pen, CHOSEN, 2.5);
}

function drawChosenGround(pen, camera, floor, levelNo, chosen) {
  const [place, end] = [floor.places.get(chosen.place), floor.places.get(chosen.to)];
  if (place?.level !== levelNo) return;
  const [x, y] = [camera.px(place.x), camera.py(place.y)], size = placeSize(place, slotSize(camera)) + 8;
  pen.beginPath();
  if (end) {
    pen.moveTo(x, y);
    pen.lineTo(camera.px(end.x), camera.py(end.y));
  } else {
    pen.rect(x - size / 2, y - size / 2, size, size);
  }
  stroke(pen, CHOSEN, 2.5);
}
