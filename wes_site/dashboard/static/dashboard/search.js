// The search box. Enter takes the best match, so that a scanner can be used on it.

import { element, picker } from "./elements.js";
import { say } from "./page.js";

const TYPING_MS = 200;

export function offerSearch(form, list) {
  const box = form.elements.q;
  let pause;
  const close = () => {
    clearTimeout(pause);
    list.hidden = true;
  };

  async function search() {
    close();
    const q = box.value;
    if (!q.trim()) return false;
    const found = await fetch(`${form.action}?${new URLSearchParams({ q })}`).then((answer) => answer.json(), () => null);
    if (!found || q !== box.value) return false;
    const rows = found.results.map(({ kind, code, note }) => picker(kind, code, code, element("small", {}, note)));
    list.replaceChildren(...(rows.length ? rows : [say("noMatch")]).map((row) => element("li", {}, row)));
    list.hidden = false;
    return true;
  }

  box.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(search, TYPING_MS);
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (await search()) list.querySelector("button")?.click();
    box.select();
  };
  form.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], stops = [box, ...list.querySelectorAll("button")];
    if (event.key === "Escape") close();
    if (!step) return;
    event.preventDefault();
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  };
  addEventListener("click", ({ target }) => target !== box && close());
}
