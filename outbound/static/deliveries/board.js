// The server draws the board. This fetches it anew when something happens, and sends what the buttons ask for.

import { keepListening } from "../dashboard/sockets.js";

const SHOWN_EVENTS = /^(delivery|container|alarm|site)\./;
const BREATH_MS = 200;
const REFRESH_MS = 2000; // For what leaves no event, such as midnight, and to notice a dead connection.
const PATIENCE_MS = 10000;

const byId = (id) => document.getElementById(id);
const { state: stateAddress, csrf, noAnswer } = document.body.dataset;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Changes only what differs, so that a refresh loses no tick and no click.
function patch(shown, fresh) {
  const kids = [...fresh.childNodes];
  kids.forEach((kid, position) => {
    const old = shown.childNodes[position];
    if (!old) shown.append(kid);
    else if (old.isEqualNode(kid)) return;
    else if (old.cloneNode().isEqualNode(kid.cloneNode())) patch(old, kid);
    else old.replaceWith(kid);
  });
  while (shown.childNodes.length > kids.length) shown.lastChild.remove();
}

// In the order of ticking, which becomes the order of the queue.
const ticked = new Set();
const boxes = (within) => [...within.querySelectorAll("[type=checkbox]")];

function restoreTicks() {
  const offered = new Map(boxes(document).map((box) => [box.value, box]));
  for (const line of ticked) if (!offered.has(line)) ticked.delete(line);
  for (const [line, box] of offered) box.checked = ticked.has(line);
}

function showConnection(isUp) {
  byId("disconnected").hidden = isUp;
  document.body.classList.toggle("stale", !isUp);
}

async function refresh() {
  const answer = await fetch(stateAddress, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (answer.redirected) return location.reload(); // The login has ended.
  if (!answer.ok) throw new Error(answer.statusText);
  const fresh = Object.assign(document.createElement("template"), { innerHTML: await answer.text() });
  patch(byId("state"), fresh.content);
  restoreTicks();
}

let wake;

async function keepFresh() {
  for (;;) {
    const woken = new Promise((resolve) => { wake = resolve; });
    await refresh().then(() => showConnection(true), () => showConnection(false));
    await pause(BREATH_MS);
    await Promise.race([woken, pause(REFRESH_MS)]);
  }
}

// Returns why it was refused, or nothing.
async function send(address, body) {
  try {
    const answer = await fetch(address, {
      method: "POST",
      headers: { "X-CSRFToken": document.cookie.match(/\bcsrftoken=(\w+)/)?.[1] ?? csrf },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    return answer.ok ? "" : (await answer.json()).detail;
  } catch {
    return noAnswer;
  }
}

function bodyOf(form) {
  if (form.matches(".plan")) {
    const here = boxes(form).map((box) => box.value);
    return { lineInfos: [...ticked].filter((line) => here.includes(line)) };
  }
  return Object.fromEntries([...form.elements].filter(({ name }) => name).map(({ name, value }) => [name, value]));
}

function tell(banner, text) {
  banner.textContent = text;
  banner.hidden = !text;
}

document.addEventListener("submit", async (event) => {
  if (event.target.closest("header")) return; // Language and logout are ordinary forms.
  event.preventDefault();
  const form = event.target, dialog = form.closest("dialog"), body = bodyOf(form);
  const refusal = body.lineInfos?.length === 0 ? form.dataset.noneTicked : await send(form.action, body);
  tell(byId("refusal"), dialog ? "" : refusal);
  if (dialog && refusal) {
    tell(dialog.querySelector("[role=alert]"), refusal);
    dialog.querySelector("input")?.select(); // The next scan replaces the wrong one.
  } else {
    dialog?.close();
  }
  wake();
});

document.addEventListener("change", ({ target }) => {
  if (target.type === "checkbox") ticked[target.checked ? "add" : "delete"](target.value);
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-close]")) target.closest("dialog").close();
  if (target.matches("#refusal")) tell(target, "");
  if (!target.matches("[data-opens]")) return;
  const dialog = byId(target.dataset.opens), form = dialog.querySelector("form");
  form.reset();
  form.elements.lineNo.value = target.closest("[data-line]").dataset.line;
  tell(dialog.querySelector("[role=alert]"), "");
  dialog.showModal();
});

keepFresh();
keepListening(() => "/ws/events", {
  onMessage: ({ type }) => SHOWN_EVENTS.test(type) && wake(),
  onChange: () => wake(),
});
