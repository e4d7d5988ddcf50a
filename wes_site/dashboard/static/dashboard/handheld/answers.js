// What both handheld screens do: follow their socket, send an answer, and say how it went.

import { byId } from "../elements.js";
import { keepListening } from "../sockets.js";

const PATIENCE_MS = 10000;
const RESEND_MS = 2000;
const { csrf, noAnswer, resending, logIn } = document.querySelector("main").dataset;

export function follow(path, show) {
  keepListening(() => path, {
    onMessage: (screen) => screen && show(screen),
    onChange: (isOpen) => { byId("disconnected").hidden = isOpen; },
    silenceMs: 5000,
  });
}

export function tell(text, { isRefusal = false } = {}) {
  Object.assign(byId("outcome"), { textContent: text, className: isRefusal ? "refused" : "" });
  if (isRefusal) navigator.vibrate?.([150, 80, 150]);
}

// Resolves to null when there is no telling whether the server stored it.
async function post(address, body) {
  try {
    const answer = await fetch(address, {
      method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout?.(PATIENCE_MS),
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrf },
    });
    if (answer.status === 403 && !answer.headers.get("Content-Type").includes("json")) return { detail: logIn };
    return answer.status < 500 ? { ...await answer.json(), ok: answer.ok } : null;
  } catch {
    return null;
  }
}

// Resolves to `ok` and, for a refusal, its `code`. Sending again is always safe.
// With `untilAnswered` it does so itself, since only the server knows whether the first one arrived.
export async function send(address, body, { untilAnswered = false } = {}) {
  let reply = await post(address, body);
  while (!reply && untilAnswered) {
    if (byId("outcome").textContent !== resending) tell(resending, { isRefusal: true });
    await new Promise((resolve) => setTimeout(resolve, RESEND_MS));
    reply = await post(address, body);
  }
  reply ??= { detail: noAnswer };
  tell(reply.detail, { isRefusal: !reply.ok });
  return reply;
}

// A scanner types wherever the focus is, so typing brings the focus to the field that is shown.
// While none is, `onStrayScan` gets what was typed up to Enter.
export function catchScans(onStrayScan = () => {}) {
  let typed = "";
  addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey } = event;
    if (ctrlKey || metaKey || (target.matches("input") && target.offsetParent)) return;
    if (key === "Enter" && typed) {
      event.preventDefault();
      onStrayScan(typed);
      typed = "";
    }
    if (key.length !== 1 || (key === " " && !typed)) return;
    target.blur?.(); // Or the scan's Enter would press the button that was touched last.
    const field = [...document.querySelectorAll("main input")].find((one) => one.offsetParent);
    if (field && !typed) field.focus();
    else typed += key;
  });
}

// Empties the field at once, so that the next scan does not join this one.
export function takeScan(field) {
  const scanned = field.value.trim();
  field.value = "";
  return scanned;
}
