// The floor map. Locations are drawn once per change, and vehicles glide between their reported positions.

const INK = "#22282e", QUIET = "#5d6771", SLOT = "#aab1b8", LANE = "#dfe2e5", PANEL = "#fafbfb", CAUTION = "#d98a00";
const LABELLED_KINDS = new Set(["station", "exit", "entry", "berth", "charger", "transfer"]);
const MOST_LABELS = 60;
const GLIDE_MS = 500;
const MARGIN = 44;

export class FloorMap {
  constructor(ground, traffic) {
    Object.assign(this, { ground, traffic, places: [], paths: [], standing: new Map(), level: 0, vehicles: new Map() });
    new ResizeObserver(() => this.drawGround()).observe(ground);
    const frame = (time) => {
      this.drawVehicles(time);
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }

  setPlan({ places, paths }) {
    this.places = places.map(([code, kind, x, y, level, capacity, blocked]) => (
      { code, kind, x, y, level, capacity, blocked }));
    const byCode = new Map(this.places.map((place) => [place.code, place]));
    this.paths = paths.map((ends) => ends.map((code) => byCode.get(code)));
    this.levels = [...new Set(this.places.map((place) => place.level))].sort((a, b) => a - b);
    this.setLevel(this.levels.includes(this.level) ? this.level : (this.levels[0] ?? 0));
  }

  setLevel(level) {
    this.level = level;
    this.drawGround();
  }

  setStanding(standing) {
    this.standing = new Map(Object.entries(standing));
    this.drawGround();
  }

  setVehicles(vehicles) {
    const since = performance.now();
    this.vehicles = new Map(vehicles.map((vehicle) => {
      const known = this.vehicles.get(vehicle.code);
      return [vehicle.code, { ...vehicle, since, from: known ? glide(known, since) : vehicle }];
    }));
  }

  fit(places) {
    const span = (axis) => places.reduce(
      ([low, high], place) => [Math.min(low, place[axis]), Math.max(high, place[axis])], [Infinity, -Infinity]);
    const [[left, right], [top, bottom]] = [span("x"), span("y")];
    const { clientWidth: width, clientHeight: height } = this.ground;
    const scale = Math.min((width - 2 * MARGIN) / (right - left || 1), (height - MARGIN) / (bottom - top || 1), 60);
    this.size = Math.max(3, Math.min(26, scale * 0.8));
    this.project = ({ x, y }) => [width / 2 + (x - (left + right) / 2) * scale, height / 2 + (y - (top + bottom) / 2) * scale];
  }

  drawGround() {
    const pen = cleared(this.ground);
    const places = this.places.filter((place) => place.level === this.level);
    if (!places.length) return;
    this.fit(places);
    pen.beginPath();
    for (const [start, end] of this.paths.filter(([start]) => start.level === this.level)) {
      pen.moveTo(...this.project(start));
      pen.lineTo(...this.project(end));
    }
    Object.assign(pen, { strokeStyle: LANE, lineWidth: Math.max(1, this.size / 8) }).stroke();
    const hasLabels = places.filter((place) => LABELLED_KINDS.has(place.kind)).length <= MOST_LABELS;
    for (const place of places) {
      if (place.kind !== "waypoint" || place.blocked) this.drawPlace(pen, place, hasLabels);
    }
  }

  drawPlace(pen, place, hasLabels) {
    const [x, y] = this.project(place);
    const count = this.standing.get(place.code) ?? 0;
    const isNamed = LABELLED_KINDS.has(place.kind);
    const size = isNamed ? this.size * 1.3 : this.size;
    const filled = size * Math.min(1, count / place.capacity);
    Object.assign(pen, { fillStyle: PANEL }).fillRect(x - size / 2, y - size / 2, size, size);
    Object.assign(pen, { fillStyle: SLOT }).fillRect(x - size / 2, y + size / 2 - filled, size, filled);
    pen.setLineDash(place.kind === "parking" ? [3, 3] : []);
    Object.assign(pen, { strokeStyle: place.blocked ? CAUTION : isNamed ? QUIET : SLOT, lineWidth: isNamed || place.blocked ? 2 : 1 });
    pen.strokeRect(x - size / 2, y - size / 2, size, size);
    if (isNamed && hasLabels) label(pen, `${place.code}  ${count}/${place.capacity}`, x, y + size / 2 + 14, QUIET);
  }

  drawVehicles(time) {
    const pen = cleared(this.traffic);
    if (!this.project) return;
    for (const vehicle of this.vehicles.values()) {
      if (vehicle.level !== this.level) continue;
      const [x, y] = this.project(glide(vehicle, time));
      const radius = Math.max(4, this.size * 0.45);
      const colour = vehicle.unfit ? CAUTION : INK;
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      Object.assign(pen, { fillStyle: vehicle.holding ? colour : PANEL, strokeStyle: colour, lineWidth: 2.5 });
      pen.fill();
      pen.stroke();
      if (this.vehicles.size <= MOST_LABELS) label(pen, vehicle.code, x, y - radius - 5, INK);
    }
  }
}

function glide({ from, x, y, since }, time) {
  const share = Math.max(0, Math.min(1, (time - since) / GLIDE_MS));
  return { x: from.x + (x - from.x) * share, y: from.y + (y - from.y) * share };
}

function cleared(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function label(pen, text, x, y, colour) {
  Object.assign(pen, { font: "600 11px system-ui", textAlign: "center", lineJoin: "round", lineWidth: 3 });
  Object.assign(pen, { strokeStyle: PANEL, fillStyle: colour });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
