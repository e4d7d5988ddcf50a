// The map: it keeps its two layers drawn, and knows what is under a finger.

import { Camera } from "./camera.js";
import { drawGround, showsPaths } from "./ground.js";
import { cleared, fixtureSpot, nearestOn, placeSize, slotSize, vehicleRadius } from "./drawing.js";
import { drawTraffic, unknownInView, vehiclesInView } from "./traffic.js";

const REACH_PX = 8;
const PITCH_PX = { least: 10, comfortable: 24 };

export class FloorMap {
  constructor(floor, ground, traffic, { onPick, onLevel }) {
    Object.assign(this, { floor, ground, traffic, onLevel, levelNo: 0, chosen: {} });
    this.camera = new Camera(traffic, { onMove: () => this.redraw(), onClick: (x, y) => onPick(this.thingAt(x, y)) });
    new ResizeObserver(() => this.level && this.camera.frame(this.level)).observe(traffic);
  }

  get level() {
    return this.floor.levels.get(this.levelNo);
  }

  // Without a level, after the plan has changed.
  showLevel(wanted = this.levelNo) {
    const levelNo = this.floor.levels.has(wanted) ? wanted : ([...this.floor.levels.keys()][0] ?? 0);
    this.camera.isFitted ||= levelNo !== this.levelNo;
    this.levelNo = levelNo;
    if (this.level) this.camera.frame(this.level);
    this.redraw();
    this.onLevel();
  }

  fit() {
    this.camera.isFitted = true;
    this.showLevel();
  }

  // Marks a place, a device, or the path from a place to another.
  mark(chosen) {
    this.chosen = chosen;
    this.redraw({ ground: false });
  }

  // Brings what is marked into view. What was not just clicked is also made large enough to see.
  reveal({ isInView }) {
    const spot = this.floor.locate(this.chosen, this.levelNo), { camera } = this;
    if (!spot) return;
    this.showLevel(spot.level);
    if (!isInView && camera.scale * camera.pitch < PITCH_PX.least) camera.lookAt(spot, PITCH_PX.comfortable / camera.pitch);
    else if (!camera.sees(spot, -10)) camera.lookAt(spot);
  }

  redraw({ ground = true } = {}) {
    this.isGroundOld ||= ground;
    this.request ??= requestAnimationFrame((time) => this.draw(time));
  }

  draw(time) {
    const { camera, floor, level } = this;
    this.request = null;
    if (!level) return [this.ground, this.traffic].forEach((canvas) => cleared(canvas, camera));
    if (this.isGroundOld) drawGround(this.ground, camera, floor, level);
    this.isGroundOld = false;
    drawTraffic(this.traffic, camera, floor, this.levelNo, this.chosen, time);
    if (time < floor.movingUntil) this.redraw({ ground: false });
  }

  // What is hit comes before what is only near. Of those, devices come first, then places, then lines.
  thingAt(x, y) {
    const { camera, floor, level } = this;
    if (!level) return null;
    const slot = slotSize(camera), onScreen = (place) => [camera.px(place.x), camera.py(place.y)];
    const round = (code, spot, radius) => ({ kind: "device", code, gap: Math.hypot(spot.x - x, spot.y - y) - radius });
    const toLine = ({ start, end, points = [start, end] }) => Math.min(...points.slice(1).map(
      (point, n) => nearestOn(onScreen(points[n]), onScreen(point), [x, y]).distance));
    const toPlace = (place) => Math.max(Math.abs(camera.px(place.x) - x), Math.abs(camera.py(place.y) - y))
      - (place.kind === "waypoint" && !floor.closed.has(place.code) ? slot / 5 : placeSize(place, slot) / 2);
    const groups = [
      vehiclesInView(camera, floor, this.levelNo, performance.now()).map(
        (vehicle) => round(vehicle.code, vehicle, vehicleRadius(slot) + 2)),
      unknownInView(camera, floor, this.levelNo).map(
        (vehicle) => ({ ...round(vehicle.code, vehicle, vehicleRadius(slot) + 2), kind: "unknown" })),
      level.fixtures.map((fixture) => {
        const spot = fixtureSpot(fixture, camera);
        return round(fixture.code, spot, spot.radius);
      }),
      level.places.map((place) => ({ kind: "location", code: place.code, gap: toPlace(place) })),
      level.belts.map((belt) => ({ kind: "device", code: belt.code, gap: toLine(belt) - 3 })),
      (showsPaths(level, slot) ? level.paths : []).map(
        (path) => ({ kind: "path", code: path.start.code, to: path.end.code, gap: toLine(path) - 3 })),
    ];
    const nearest = groups.map((group) => group.reduce((a, b) => (b.gap < a.gap ? b : a), { gap: Infinity }));
    const { gap, ...thing } = nearest.find((one) => one.gap <= 0) ?? nearest.find((one) => one.gap <= REACH_PX) ?? {};
    return thing.kind ? thing : null;
  }
}
