// The server draws the board. This fetches it anew when something happens, and sends what the buttons ask for.

import { keepListening } from "../dashboard/sockets.js";

const SHOWN_EVENTS = /^(delivery|container|alarm|site)\./;
const MIN_GAP_MS = 200;
const REFRESH_MS = 2000; // For what leaves no event, such as midnight, and to notice a dead connection.
const TIMEOUT_MS = 10000;
const FIELD_AT_FAULT = {
  wrong_cart: "handCartNo", cart_scan_required: "handCartNo", seal_required: "sealNo", seal_used: "sealNo",
  scanned_twice: "sealNo", crew_required: "crew", wrong_password: "password", same_person: "approver",
  may_not_approve: "approver",
};

const byId = (id) => document.getElementById(id);
const { state: stateAddress, csrf, noAnswer } = document.body.dataset;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Changes only what differs, so that a refresh loses no tick and no click.
function patch(shown, fresh) {
  const children = [...fresh.childNodes];
  children.forEach((child, position) => {
    const old = shown.childNodes[position];
    if (!old) shown.append(child);
    else if (old.isEqualNode(child)) return;
    else if (old.cloneNode().isEqualNode(child.cloneNode())) patch(old, child);
    else old.replaceWith(child);
  });
  while (shown.childNodes.length > children.length) shown.lastChild.remove();
}

// The rows of plans, in the order of ticking, which becomes the order of the queue.
const ticked = new Set();
const boxes = (within) => [...within.querySelectorAll("[type=checkbox]")];

const tickedLines = (form) => [...ticked].flatMap((row) => boxes(form).find((box) => box.name === row)?.value ?? []);

function showTicks() {
  const offered = new Set(boxes(byId("state")).map((box) => box.name));
  for (const row of ticked) if (!offered.has(row)) ticked.delete(row);
  for (const form of document.querySelectorAll(".plan:has(.call-order)")) {
    const lines = tickedLines(form);
    for (const box of boxes(form)) {
      box.checked = ticked.has(box.name);
      box.closest("li").querySelector(".turn").textContent = lines.indexOf(box.value) + 1 || "";
    }
    form.querySelector(".call-order output").textContent = lines.join(", ");
  }
}

function showConnection(isUp) {
  byId("disconnected").hidden = isUp;
  document.body.classList.toggle("stale", !isUp);
}

async function refresh() {
  const answer = await fetch(stateAddress, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (answer.redirected) return location.reload(); // The login has ended.
  if (!answer.ok) throw new Error(answer.statusText);
  const fresh = Object.assign(document.createElement("template"), { innerHTML: await answer.text() });
  patch(byId("state"), fresh.content);
  showTicks();
}

let wake;

async function keepFresh() {
  for (;;) {
    const woken = new Promise((resolve) => { wake = resolve; });
    await refresh().then(() => showConnection(true), () => showConnection(false));
    await pause(MIN_GAP_MS);
    await Promise.race([woken, pause(REFRESH_MS)]);
  }
}

// Returns the problem, which is empty unless it was refused.
async function send(address, body) {
  try {
    const answer = await fetch(address, {
      method: "POST",
      headers: { "X-CSRFToken": document.cookie.match(/\bcsrftoken=(\w+)/)?.[1] ?? csrf },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return answer.ok ? {} : await answer.json();
  } catch {
    return { detail: noAnswer };
  }
}

function bodyOf(form) {
  if (form.matches(".plan")) return { deliveryNo: form.dataset.deliveryNo, lineInfos: tickedLines(form) };
  return Object.fromEntries([...form.elements].filter(({ name }) => name).map(({ name, value }) => [name, value]));
}

function showMessage(banner, text) {
  banner.textContent = text;
  banner.hidden = !text;
}

document.addEventListener("submit", async (event) => {
  if (event.target.closest("header")) return; // Language and logout are ordinary forms.
  event.preventDefault();
  const form = event.target, dialog = form.closest("dialog"), body = bodyOf(form);
  const { code, detail: refusal = "" } =
    body.lineInfos?.length === 0 ? { detail: form.dataset.noneTicked } : await send(form.action, body);
  if (form.elements.password) form.elements.password.value = "";
  showMessage(byId("refusal"), dialog ? "" : refusal);
  if (dialog && refusal) {
    showMessage(dialog.querySelector("[role=alert]"), refusal);
    form.elements[FIELD_AT_FAULT[code]]?.select(); // The next scan replaces the wrong one.
  } else {
    dialog?.close();
  }
  wake();
});

// A scanner ends each code with Enter, which leads on until nothing that is required is missing.
document.addEventListener("keydown", (event) => {
  const { key, target, isComposing } = event;
  if (key !== "Enter" || isComposing || !target.matches("dialog input")) return;
  const missing = [...target.form.elements].find((field) => field.required && !field.value);
  if (!missing) return;
  event.preventDefault();
  missing.focus();
});

// Or the next person at a shared terminal would find the password typed in.
byId("approve").addEventListener("close", ({ target }) => { target.querySelector("[type=password]").value = ""; });

document.addEventListener("change", ({ target }) => {
  if (target.type !== "checkbox") return;
  ticked[target.checked ? "add" : "delete"](target.name);
  showTicks();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  // By the second click of a double click, another button may have moved under the pointer.
  if (event.detail > 1 && target.matches("button")) return event.preventDefault();
  if (target.matches("[data-close]")) target.closest("dialog").close();
  if (target.matches("#refusal")) showMessage(target, "");
  if (!target.matches("[data-opens]")) return;
  const dialog = byId(target.dataset.opens), form = dialog.querySelector("form");
  form.reset();
  // The dialog answers for what was shown when it opened, whatever the board shows behind it later.
  const { deliveryNo } = target.closest("[data-delivery-no]")?.dataset ?? {};
  const shown = { ...target.closest("[data-line]").dataset, ...target.dataset };
  const fields = { deliveryNo, lineNo: shown.line, trip: shown.trip, outPace: shown.pace, receiptNo: shown.receipt };
  for (const [name, value] of Object.entries(fields)) if (form.elements[name]) form.elements[name].value = value;
  for (const output of form.querySelectorAll("[data-shows]")) output.value = shown[output.dataset.shows] || "–";
  showMessage(dialog.querySelector("[role=alert]"), "");
  dialog.showModal();
});

keepFresh();
keepListening(() => "/ws/events", {
  onMessage: ({ type }) => SHOWN_EVENTS.test(type) && wake(),
  onChange: () => wake(),
});
