// What both handheld screens do: follow their socket, send an answer, and say how it went.

import { byId } from "../elements.js";
import { keepListening } from "../sockets.js";

const PATIENCE_MS = 10000;
const RESEND_MS = 2000;
const { csrf, noAnswer, resending, logIn } = document.querySelector("main").dataset;
let audio;

export function follow(path, show) {
  keepListening(() => path, {
    onMessage: (screen) => screen && show(screen),
    onChange: (isOpen) => { byId("disconnected").hidden = isOpen; },
    silenceMs: 5000,
  });
}

export function tell(text, { isRefusal = false } = {}) {
  Object.assign(byId("outcome"), { textContent: text, className: isRefusal ? "refused" : "" });
  if (isRefusal) alarm();
}

// A picker looks at the goods and not at the screen, and the scanner has just beeped as if all were well.
function alarm() {
  navigator.vibrate?.([150, 80, 150]);
  document.body.animate({ backgroundColor: ["#b3261e", "transparent"] }, 900);
  audio ??= new AudioContext();
  const buzzer = new OscillatorNode(audio, { type: "sawtooth", frequency: 180 });
  buzzer.connect(audio.destination);
  buzzer.start();
  buzzer.stop(audio.currentTime + 0.5);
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

// A scanner types wherever the focus is, so typing brings the focus to the page's field.
export function catchScans() {
  addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
    if (ctrlKey || metaKey || key.length !== 1 || key === " " || target.matches("input")) return;
    document.querySelector("main input").focus({ preventScroll: true });
  });
}

// Empties the field at once, so that the next scan does not join this one.
export function takeScan(field) {
  const scanned = field.value.trim();
  field.value = "";
  return scanned;
}
