// The floor as the server last told it.

const TABLES = ["closed", "standing", "devices", "positions", "routes", "plans", "unknown", "counts", "history"];
const GLIDE_MS = { least: 500, most: 1500 };

export const isUnfit = ([condition]) => condition !== "idle" && condition !== "working";

export class Floor {
  constructor() {
    for (const name of TABLES) this[name] = new Map();
    Object.assign(this, { cut: [], glides: new Map(), movingUntil: 0 });
    this.setPlan({ places: [], paths: [], fixtures: [] });
  }

  setPlan({ places, paths, fixtures }) {
    const all = places.map(([code, kind, x, y, level, capacity]) => ({ code, kind, x, y, level, capacity }));
    this.places = new Map(all.map((place) => [place.code, place]));
    this.levels = new Map([...new Set(all.map((place) => place.level))].sort((a, b) => a - b).map(
      (level) => [level, { places: [], paths: [], belts: [], fixtures: [] }]));
    for (const place of all) this.levels.get(place.level).places.push(place);
    for (const [from, to, isOneWay, ...bend] of paths) {
      const [start, end] = [all[from], all[to]];
      const points = [start, ...bend.map(([x, y]) => ({ x, y })), end];
      const reach = Math.max(...points.map(({ x, y }) => Math.abs(x - start.x) + Math.abs(y - start.y)));
      if (start.level === end.level) this.levels.get(start.level).paths.push({ start, end, isOneWay, points, reach });
    }
    for (const [code, type, serves] of fixtures) this.addFixture(code, type, serves.map((position) => all[position]));
    for (const level of this.levels.values()) level.pitch = pitch(level.places);
  }

  // A lift or handheld is marked beside each place that it serves, and a conveyor beside its first on each level.
  addFixture(code, type, served) {
    served.forEach((place, position) => {
      const { belts, fixtures } = this.levels.get(place.level), before = served[position - 1];
      if (type === "conveyor" && before?.level === place.level) belts.push({ code, start: before, end: place });
      else fixtures.push({ code, place, rank: fixtures.filter((other) => other.place === place).length });
    });
  }

  apply({ whole, parts }) {
    if (whole) for (const name of [...TABLES, "glides"]) this[name].clear();
    for (const [name, part] of Object.entries(parts)) {
      if (!TABLES.includes(name)) {
        this[name] = part;
        continue;
      }
      for (const [key, row] of Object.entries(part)) {
        if (row === null) this[name].delete(key);
        else this[name].set(key, row);
      }
    }
    for (const [code, position] of Object.entries(parts.positions ?? {})) this.glide(code, position);
  }

  // A vehicle takes as long to reach its reported position as that report took to come, so that it never stops.
  glide(code, position) {
    if (!position) return void this.glides.delete(code);
    const [x, y, level] = position, since = performance.now(), last = this.glides.get(code);
    const from = last?.level === level ? this.vehicleAt(code, since) : { x, y };
    const pause = last ? since - last.since : Infinity;
    const ms = pause > GLIDE_MS.most ? GLIDE_MS.least : Math.max(GLIDE_MS.least, pause);
    this.glides.set(code, { from, x, y, level, since, ms });
    this.movingUntil = Math.max(this.movingUntil, since + ms);
  }

  vehicleAt(code, time) {
    const { from, x, y, level, since, ms } = this.glides.get(code);
    const share = Math.max(0, Math.min(1, (time - since) / ms));
    return { x: from.x + (x - from.x) * share, y: from.y + (y - from.y) * share, level };
  }

  // Where a place or a device is, on the preferred level if it is on several.
  locate({ place, device }, preferred) {
    if (place) return this.places.get(place);
    if (this.glides.has(device)) return this.vehicleAt(device, performance.now());
    const served = [...this.levels.values()].flatMap(
      ({ fixtures }) => fixtures.filter(({ code }) => code === device).map((fixture) => fixture.place));
    return served.find(({ level }) => level === preferred) ?? served[0];
  }
}

// The usual distance between neighbours, which decides how large a place is drawn. A sample is enough.
function pitch(places) {
  const step = Math.ceil(places.length / 40);
  const gaps = places.filter((_, position) => position % step === 0).map((place) => places.reduce(
    (least, { x, y }) => Math.min(least, Math.max(Math.abs(x - place.x), Math.abs(y - place.y)) || Infinity), Infinity));
  const usual = gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 4)];
  return Number.isFinite(usual) ? usual : 1;
}
