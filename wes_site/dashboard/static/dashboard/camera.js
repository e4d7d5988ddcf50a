// Which part of a level is in view, and the gestures that change it.

const MARGIN = 36;
const PITCH_PX = { fitted: 44, most: 120 };
const CLICK_SLACK_PX = 6;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
export const ZOOM_STEP = 1.5;

export class Camera {
  constructor(surface, { onMove, onClick }) {
    Object.assign(this, { surface, onMove, x: 0, y: 0, scale: 1, width: 0, height: 0, isFitted: true });
    this.limits = { least: 1, most: 1 };
    this.listen(onClick);
  }

  px = (x) => this.width / 2 + (x - this.x) * this.scale;
  py = (y) => this.height / 2 + (y - this.y) * this.scale;
  sees = ({ x, y }, beyond) => Math.abs(x - this.x) * this.scale < this.width / 2 + beyond
    && Math.abs(y - this.y) * this.scale < this.height / 2 + beyond;

  // Call when the level or the surface has changed. A view that someone chose stays as it is.
  frame({ places, pitch }) {
    const span = (axis) => places.reduce(
      ([low, high], place) => [Math.min(low, place[axis]), Math.max(high, place[axis])], [Infinity, -Infinity]);
    const [[left, right], [top, bottom]] = [span("x"), span("y")];
    const [width, height] = [this.surface.clientWidth, this.surface.clientHeight];
    const fits = (room, metres) => Math.max(1, room) / metres;
    const scale = Math.min(
      fits(width - 3 * MARGIN, right - left), fits(height - 1.6 * MARGIN, bottom - top), PITCH_PX.fitted / pitch);
    Object.assign(this, { width, height, pitch, limits: { least: scale / 2, most: PITCH_PX.most / pitch } });
    if (this.isFitted) Object.assign(this, { scale, x: (left + right) / 2, y: (top + bottom) / 2 });
    this.onMove();
  }

  pan(right, down) {
    this.lookAt({ x: this.x - right / this.scale, y: this.y - down / this.scale });
  }

  lookAt({ x, y }, scale = this.scale) {
    Object.assign(this, { x, y, scale, isFitted: false });
    this.onMove();
  }

  // What is under the given point of the surface stays there.
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const scale = Math.max(this.limits.least, Math.min(this.limits.most, this.scale * factor));
    const shift = 1 / this.scale - 1 / scale;
    this.lookAt({ x: this.x + (left - this.width / 2) * shift, y: this.y + (top - this.height / 2) * shift }, scale);
  }

  listen(onClick) {
    const { surface } = this, fingers = new Map();
    let travelled = 0;
    surface.onpointerdown = (event) => {
      if (event.button !== 0) return;
      surface.setPointerCapture(event.pointerId);
      travelled = fingers.size ? Infinity : 0;
      fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
    };
    surface.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
      if (!fingers.has(pointerId)) return;
      const [oldX, oldY] = fingers.get(pointerId), other = [...fingers].find(([id]) => id !== pointerId)?.[1];
      travelled = Math.max(travelled, Math.hypot(x - oldX, y - oldY));
      if (travelled <= CLICK_SLACK_PX) return;
      fingers.set(pointerId, [x, y]);
      this.pan((x - oldX) / fingers.size, (y - oldY) / fingers.size);
      if (!other) return;
      const apart = (left, top) => Math.hypot(left - other[0], top - other[1]) || 1;
      this.zoom(apart(x, y) / apart(oldX, oldY), (x + other[0]) / 2, (y + other[1]) / 2);
    };
    surface.onpointerup = ({ pointerId, offsetX, offsetY }) => {
      if (fingers.delete(pointerId) && travelled <= CLICK_SLACK_PX) onClick(offsetX, offsetY);
    };
    surface.onpointercancel = ({ pointerId }) => fingers.delete(pointerId);
    surface.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(2 ** (-event.deltaY / (event.deltaMode ? 10 : 300)), event.offsetX, event.offsetY);
    }, { passive: false });
    surface.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key in ARROWS) this.pan(...ARROWS[event.key].map((sign) => sign * 60));
      else if ("+=-".includes(event.key)) this.zoom(event.key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP);
      else return;
      event.preventDefault();
    };
  }
}
