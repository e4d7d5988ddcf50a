// What both handheld screens do: follow their socket, send an answer, and say how it went.

import { byId } from "../elements.js";
import { keepListening } from "../sockets.js";

const PATIENCE_MS = 10000;
const { csrf, noAnswer } = document.querySelector("main").dataset;

export function follow(path, show) {
  keepListening(() => path, {
    onMessage: (screen) => screen && show(screen),
    onChange: (isOpen) => { byId("disconnected").hidden = isOpen; },
    silenceMs: 5000,
  });
}

// Resolves to whether the answer was taken. Sending it again is always safe.
export async function send(address, body) {
  let isTaken = false, detail = noAnswer;
  try {
    const answer = await fetch(address, {
      method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout?.(PATIENCE_MS),
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrf },
    });
    ({ detail } = await answer.json());
    isTaken = answer.ok;
  } catch {
    // The picker is told to try again.
  }
  Object.assign(byId("outcome"), { textContent: detail, className: isTaken ? "" : "refused" });
  if (!isTaken) navigator.vibrate?.([150, 80, 150]);
  return isTaken;
}

// A scanner types wherever the focus is, so typing brings the focus to the field for scans.
export function catchScans(field) {
  addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
    if (key.length !== 1 || key === " " || ctrlKey || metaKey || target.matches("input")) return;
    target.blur?.(); // Or the scan's Enter would press the button that was touched last.
    field.focus();
  });
}

// Empties the field at once, so that the next scan does not join this one.
export function takeScan(field) {
  const scanned = field.value.trim();
  field.value = "";
  return scanned;
}
