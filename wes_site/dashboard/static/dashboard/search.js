// The search box. Enter takes the best match, so that a scanner can be used on it.

import { element, picker } from "./elements.js";
import { say } from "./page.js";
import { request } from "./requests.js";

const TYPING_MS = 200;
const FIRST_MATCHES = 12;
const MORE_MATCHES = 200;

export function offerSearch(form, list) {
  const box = form.elements.q;
  let pause;
  const close = () => {
    clearTimeout(pause);
    list.hidden = true;
  };

  async function search(limit = FIRST_MATCHES) {
    clearTimeout(pause);
    const q = box.value;
    if (!q.trim()) return close();
    const found = await request(`${form.action}?${new URLSearchParams({ q, limit })}`)
      .then((answer) => answer.json()).catch(() => null);
    if (q !== box.value) return false;
    const rows = (found?.results ?? []).map(({ kind, code, note }) => picker(kind, code, code, element("small", {}, note)));
    if (found?.count > rows.length) rows.push(moreButton(found.count - rows.length, rows.length));
    list.replaceChildren(...(rows.length ? rows : [say(found ? "noMatch" : "noAnswer")]).map((row) => element("li", {}, row)));
    list.hidden = false;
    return Boolean(found);
  }

  function moreButton(count, shown) {
    const onclick = async (event) => {
      event.stopPropagation(); // Any other click closes the list.
      if (await search(shown + MORE_MATCHES)) list.querySelectorAll("button")[shown]?.focus();
    };
    return element("button", { type: "button", className: "link more", onclick }, say("moreMatches", { count }));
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
