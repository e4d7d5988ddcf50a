// A picker's screen: scan the container, then confirm, report a shortage or give a count.

import { byId } from "../elements.js";
import { catchScans, follow, send, takeScan } from "./answers.js";

let offered = null; // What the server last said is to be done.
let job = null; // What is on the screen. Once scanned it stays, since the goods may be in the picker's hand.
let scanned = "", isShort = false, isSending = false, ended = null;

function draw() {
  const next = offered?.msg_id === ended ? null : offered;
  if (!scanned && next?.msg_id !== job?.msg_id) {
    [job, isShort] = [next, false];
    document.querySelectorAll("#job form").forEach((form) => form.reset());
  }
  byId("nothing").hidden = Boolean(job);
  byId("job").hidden = !job;
  if (!job) return;
  const facts = {
    [job.action]: true, scanned, unscanned: !scanned, short: isShort, whole: !isShort,
    gone: !isSending && job.msg_id !== next?.msg_id, batch: job.batch, order: job.order_id,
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

function onSubmit(id, act) {
  byId(id).onsubmit = async (event) => {
    event.preventDefault();
    if (isSending || !job) return;
    isSending = true;
    const { msg_id } = job;
    await act(async (body) => await send(event.target.action, { msg_id, ...body }) && job?.msg_id === msg_id, event.target);
    isSending = false;
    draw();
  };
}

function listenToForms() {
  catchScans(byId("scanned"));
  onSubmit("scan", async (answer) => {
    const code = takeScan(byId("scanned"));
    if (code && await answer({ scanned: code })) scanned = code;
  });
  onSubmit("missing", async (answer, form) => confirm(form.dataset.question) && await answer({}) && leave());
  onSubmit("confirm", async (answer) => await answer({ scanned, qty: job.qty }) && leave());
  for (const id of ["shortage", "count"]) {
    const { qty } = byId(id).elements;
    onSubmit(id, async (answer) => await answer({ scanned, qty: Number(qty.value) }) && leave());
    // A second scan of a container with a numeric code must not pass for a quantity.
    qty.onkeydown = (event) => {
      if (event.key !== "Enter" || !qty.value.endsWith(scanned)) return;
      event.preventDefault();
      qty.select();
    };
  }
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
