// A picker's screen: scan the container, then confirm, report a shortage or give a count.

import { byId } from "../elements.js";
import { catchScans, follow, send, takeScan, tell } from "./answers.js";

let offered = null; // What the server last said is to be done.
let job = null; // What is on the screen. Once scanned it stays, since the goods may be in the picker's hand.
let doubted = null; // A count that the server wants confirmed by touch.
let scanned = "", isShort = false, isSending = false, ended = null;

const textFor = (name, code) => byId("job").dataset[name].split("{code}").join(code);

function draw() {
  const next = offered?.msg_id === ended ? null : offered;
  if (!scanned && next?.msg_id !== job?.msg_id) {
    [job, isShort, doubted] = [next, false, null];
    document.querySelectorAll("#job form").forEach((form) => form.reset());
  }
  byId("nothing").hidden = Boolean(job);
  byId("job").hidden = !job;
  if (!job) return;
  const facts = {
    [job.action]: true, scanned, unscanned: !scanned, short: isShort, whole: !isShort,
    gone: !isSending && job.msg_id !== next?.msg_id, batch: job.batch, order: job.order_id, doubted: doubted !== null,
  };
  for (const part of document.querySelectorAll("[data-when]")) {
    part.hidden = !part.dataset.when.split(" ").every((fact) => facts[fact]);
  }
  for (const field of document.querySelectorAll("[data-field]")) field.textContent = job[field.dataset.field];
  document.querySelector("#job form:not([hidden]) input")?.focus();
}

function leave() {
  [ended, scanned] = [job.msg_id, ""];
}

// Resolves to the reply, whose `ok` holds only while the job that was answered is still on the screen.
async function answer(form, body, options) {
  const { msg_id } = job;
  isSending = true;
  byId("job").ariaBusy = "true";
  const reply = await send(form.action, { msg_id, ...body }, options);
  isSending = false;
  byId("job").ariaBusy = "false";
  return { ...reply, ok: reply.ok && job?.msg_id === msg_id };
}

async function finish(form, qty, more) {
  const reply = await answer(form, { scanned, qty, ...more }, { untilAnswered: true });
  doubted = reply.code === "unlikely_qty" ? qty : null;
  if (reply.ok) leave();
  else form.elements.qty?.select(); // The next entry replaces the refused one.
}

function on(type, id, act) {
  byId(id).addEventListener(type, async (event) => {
    event.preventDefault();
    if (isSending || !job) return;
    await act(event.target.closest("form"));
    draw();
  });
}

function onStrayScan(code) {
  if (isSending) return;
  if (!job) return tell(textFor("idleScan", code), { isRefusal: true });
  const isRight = [job.container_code, job.sku].some((wanted) => wanted.toLowerCase() === code.trim().toLowerCase());
  tell(textFor(isRight ? "rightScan" : "wrongScan", code), { isRefusal: !isRight });
}

async function onQuantity(form) {
  const { qty } = form.elements, typed = qty.value.trim();
  const isBarcode = /^0\d{3}/.test(typed); // Nobody types leading zeros.
  if (/^\d{1,15}$/.test(typed) && !isBarcode) return finish(form, Number(typed));
  tell(textFor("noNumber", typed), { isRefusal: true });
  qty.select();
}

function listenToForms() {
  catchScans(onStrayScan);
  on("submit", "scan", async (form) => {
    const code = takeScan(byId("scanned"));
    if (code && (await answer(form, { scanned: code })).ok) scanned = code;
  });
  on("submit", "missing", async (form) => confirm(form.dataset.question) && (await answer(form, {})).ok && leave());
  on("submit", "confirm", (form) => finish(form, job.qty));
  for (const id of ["shortage", "count"]) {
    const { qty } = byId(id).elements;
    on("submit", id, onQuantity);
    // A second scan of a container with a numeric code must not pass for a quantity.
    qty.onkeydown = (event) => {
      if (event.key !== "Enter" || !qty.value.endsWith(scanned)) return;
      event.preventDefault();
      tell(textFor("noNumber", qty.value), { isRefusal: true });
      qty.select();
    };
  }
  on("click", "insist", (form) => finish(form, doubted, { is_confirmed: true }));
  byId("counted").oninput = () => {
    doubted = null;
    byId("insist").hidden = true;
  };
  for (const id of ["short", "back"]) {
    byId(id).onclick = () => {
      isShort = id === "short";
      draw();
    };
  }
}

if (byId("scan")) listenToForms();
byId("drop").onclick = () => {
  leave();
  draw();
};
follow(`/ws/handheld?${new URLSearchParams({ device: byId("device").dataset.code })}`, (screen) => {
  offered = screen.job;
  byId("site-paused").hidden = !screen.sitePaused;
  byId("paused").hidden = !screen.paused;
  draw();
});
