// The panel beside the map. The server draws it, and the address remembers what it shows.

import { element } from "./elements.js";
import { say } from "./page.js";
import { request } from "./requests.js";

const REFRESH_MS = 2000;

export class Details {
  constructor(panel, map) {
    Object.assign(this, { panel, map, body: panel.querySelector(".body"), thing: null });
    panel.querySelector(".close").onclick = () => this.show(null);
    addEventListener("keydown", ({ key }) => key === "Escape" && !document.querySelector("dialog[open]") && this.show(null));
    addEventListener("hashchange", () => this.showFromAddress());
    addEventListener("click", ({ target }) => {
      const { kind, code } = target.closest("button[data-kind]")?.dataset ?? {};
      if (kind) this.show({ kind, code });
    });
  }

  showFromAddress() {
    const thing = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    if (thing.kind) this.show(thing);
  }

  show(thing, { isInView = false } = {}) {
    Object.assign(this, { thing, isInView, drawn: null });
    history.replaceState(null, "", thing ? `#${new URLSearchParams(thing)}` : location.pathname);
    if (thing) return this.refresh();
    this.panel.hidden = true;
    this.map.mark({});
  }

  async refresh() {
    const { thing } = this;
    if (!thing) return;
    const markup = document.hidden && this.drawn ? null : await this.fetch(thing).catch(() => null);
    if (thing !== this.thing) return;
    if (markup !== null && markup !== this.drawn) this.draw(markup);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.refresh(), REFRESH_MS);
  }

  async fetch(thing) {
    const answer = await request(`${this.panel.dataset.address}?${new URLSearchParams(thing)}`, { redirect: "error" });
    if (answer.status === 404) return element("p", {}, say("gone")).outerHTML;
    return answer.ok ? answer.text() : null;
  }

  draw(markup) {
    const isNew = !this.drawn;
    this.body.innerHTML = this.drawn = markup;
    this.panel.hidden = false;
    this.map.mark({ ...this.body.querySelector("h3")?.dataset, to: this.thing.to });
    if (!isNew) return;
    this.map.reveal({ isInView: this.isInView });
    this.panel.scrollIntoView({ block: "nearest" });
  }
}
