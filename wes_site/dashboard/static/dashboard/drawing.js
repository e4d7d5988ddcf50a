// What the two layers of the map share. Normal is grey, amber asks for a look, and blue marks what was chosen.

export const INK = "#22282e", QUIET = "#5d6771", LOAD = "#a3abb3", EDGE = "#c3c9ce", EMPTY = "#e6e9eb";
export const LANE = "#e3e6e9", PANEL = "#fafbfb", CAUTION = "#c77700", CAUTION_BACK = "#ffe2a3", CHOSEN = "#1b6ac9";
export const MOST_LABELS = 80;

const NAMED = new Set(["station", "exit", "entry", "berth", "charger", "transfer", "waiting"]);
export const isNamed = (place) => NAMED.has(place.kind);

export const slotSize = (camera) => Math.max(1, camera.pitch * camera.scale * 0.82);
export const placeSize = (place, slot) => (isNamed(place) ? Math.max(8, slot * 1.15) : slot);
export const vehicleRadius = (slot) => Math.max(3, Math.min(20, slot * 0.42));

export function fixtureSpot({ place, rank }, camera) {
  const slot = slotSize(camera), radius = Math.max(4, Math.min(10, slot * 0.32));
  const x = camera.px(place.x) - placeSize(place, slot) / 2 - (radius + 2) * (2 * rank + 1);
  return { x, y: camera.py(place.y), radius };
}

export function cleared(canvas, { width, height }) {
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return pen;
}

export function stroke(pen, colour, width, dashes = []) {
  pen.setLineDash(dashes);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
}

// Returns a function that writes a label, unless it would cover one written before.
export function labeller(pen) {
  const taken = [];
  return (text, x, y, colour) => {
    Object.assign(pen, { font: "600 11px system-ui", textAlign: "center", lineJoin: "round", lineWidth: 3 });
    const half = pen.measureText(text).width / 2 + 2;
    if (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 12)) return;
    taken.push({ x, y, half });
    pen.setLineDash([]);
    Object.assign(pen, { strokeStyle: PANEL, fillStyle: colour }).strokeText(text, x, y);
    pen.fillText(text, x, y);
  };
}

// The point of a line that is nearest to another point, and how far that is.
export function nearestOn([x0, y0], [x1, y1], [x, y]) {
  const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
  const share = Math.max(0, Math.min(1, along)), point = [x0 + (x1 - x0) * share, y0 + (y1 - y0) * share];
  return { point, distance: Math.hypot(point[0] - x, point[1] - y) };
}
