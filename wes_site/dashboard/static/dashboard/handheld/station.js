// A picker's screen. The server says what a scan means, and each button has a barcode that does the same.
import { byId } from "../elements.js";
import { catchScans, follow, send, takeScan, tell } from "./answers.js";
import { drawReceipts } from "./receipts.js";
import { drawWalls } from "./wall.js";

const { device, station } = byId("device").dataset;
const address = byId("controls")?.dataset;
const QUANTITIES = ["shortage", "count", "full", "filled", "arrived"];
const HANDLING = ["product", "tote", "confirmation"];

let screen = { job: null, picker: null, walls: [] }; // What the server last said.
let job = null; // What is on the screen. Once scanned for, it stays, since the goods may be in the picker's hand.
let hand = {}; // How far that has got: `container`, `product`, `isBegun`, a question `aside`, `digits`, `doubted`, `found`.
let ended = null; // The job that was last answered here, with its container's scan.
let isSending = false, backlog = Promise.resolve();

const refuse = (name, code) => tell(byId("work").dataset[name].split("{code}").join(code), { isRefusal: true });
const offered = () => (screen.job?.msg_id === ended?.msg_id ? null : screen.job);
const wallOfJob = () => screen.walls.find((wall) => wall.station === job?.start_point);
const slotOfJob = () => wallOfJob()?.slots.find((one) => job.slot && one.order_id === job.order_id);

function question() {
  if (!job || !device) return "anything";
  if (hand.aside) return hand.aside;
  if (!hand.container) return "container";
  if (job.action === "COUNT") return job.sku ? "count" : "empty";
  if (job.needs_product && !hand.product) return "product";
  return wallOfJob()?.needs_totes && slotOfJob() && !slotOfJob().tote ? "tote" : "confirmation";
}

// A rack is scanned once for its visit, unless a scan that came twice could then confirm the next job too.
function takeUp(next) {
  const isSameVisit = next && ended?.task_id === next.task_id;
  const isSafe = next?.needs_product || (next?.action === "PICK" && next.slot !== ended?.slot);
  [job, hand] = [next, { container: isSameVisit && isSafe ? ended.container : "", digits: "" }];
}

function leave() {
  ended = { ...job, container: hand.container };
  hand.isBegun = false;
}

const COMMANDS = {
  "SIGN-ON": { may: () => device, run: () => setPresence("on") },
  BREAK: { may: () => screen.picker && !screen.picker.on_break, run: () => setPresence("break") },
  "SIGN-OFF": { may: () => screen.picker, run: () => setPresence("off") },
  SHORT: { may: () => HANDLING.includes(question()) && !job.receipt_ref, run: () => ask("shortage") },
  QTY: { may: () => HANDLING.includes(question()) && job.receipt_ref, run: () => ask("arrived") },
  FULL: {
    may: () => HANDLING.includes(question()) && (job.receipt_ref || slotOfJob()?.tote),
    run: () => ask(job.receipt_ref ? "filled" : "full"),
  },
  FOUND: { may: () => ["count", "empty"].includes(question()), run: () => ask("found") },
  MISSING: { may: () => question() === "container", run: () => ask("missing") },
  BACK: { may: () => job, run: back },
  OK: { may: () => [...QUANTITIES, "confirmation", "missing", "empty", "batch"].includes(question()), run: confirm },
};

function draw() {
  if (!hand.isBegun && offered()?.msg_id !== job?.msg_id) takeUp(offered());
  const asked = question(), slot = slotOfJob(), { picker } = screen;
  const before = slot?.picked === 0 && wallOfJob().departures.find((one) => one.slot === slot.slot);
  const values = {
    ...job, ...hand, title: job?.name || job?.sku, tote: slot?.tote, picker: picker?.name, uncleared: before?.order_id,
    other_totes: slot?.tote ? "" : slot?.other_totes.join(", "),
  };
  const facts = {
    ...values, job, idle: !job, [job?.action]: true, [`ask-${asked}`]: true, picture: job?.image_url,
    gone: job && !isSending && job.msg_id !== offered()?.msg_id, severalWalls: screen.walls.length > 1,
    present: !device || picker?.on_break === false, signedOff: device && !picker, onBreak: picker?.on_break,
    absent: device && picker?.on_break !== false,
    ...Object.fromEntries(Object.entries(COMMANDS).map(([name, { may }]) => [`may-${name}`, may()])),
  };
  for (const part of document.querySelectorAll("[data-when]")) {
    part.hidden = !part.dataset.when.split(" ").every((fact) => facts[fact]);
  }
  for (const field of document.querySelectorAll("[data-field]")) field.textContent = values[field.dataset.field] ?? "";
  if (job?.image_url && byId("picture").getAttribute("src") !== job.image_url) byId("picture").src = job.image_url;
  if (address) byId("scanned").inputMode = QUANTITIES.includes(asked) ? "numeric" : "text";
  drawWalls(screen.walls, job);
  drawReceipts(screen.receipts, screen.walls);
}

// Resolves to the reply, whose `ok` holds only while the job that was answered is still on the screen.
async function answer(path, body, options) {
  const msg_id = device ? job?.msg_id : undefined;
  isSending = true;
  byId("work").ariaBusy = "true";
  const reply = await send(path, { msg_id, ...body }, options);
  isSending = false;
  byId("work").ariaBusy = "false";
  return { ...reply, ok: reply.ok && job?.msg_id === msg_id };
}

const setPresence = (presence) => send(address.presence, { device, presence });

function ask(aside) {
  Object.assign(hand, { aside, digits: "", doubted: null, isBegun: hand.isBegun || Boolean(aside) });
}

function back() {
  if (hand.aside || hand.digits) ask(null);
  else if (job.msg_id !== offered()?.msg_id) leave();
}

async function finish(qty, more) {
  const body = { scanned: hand.container, product: hand.product, qty, is_full: hand.aside === "filled", ...more };
  hand.isBegun = true;
  const reply = await answer(address.finish, body, { untilAnswered: true });
  if (reply.ok) return leave();
  Object.assign(hand, { digits: "", doubted: reply.code === "unlikely_qty" ? qty : null });
  if (["product_needed", "tote_needed"].includes(reply.code)) ask(null);
}

async function giveQuantity(typed) {
  // Nobody types leading zeros, and a second scan of a container with a numeric code must not pass for a quantity.
  if (!/^\d{1,15}$/.test(typed) || /^0\d{3}/.test(typed) || typed === hand.container) return refuse("noNumber", typed);
  if (question() !== "full") return finish(Number(typed));
  if ((await answer(address.full, { tote: slotOfJob()?.tote, qty: Number(typed) })).ok) ask(null);
  hand.digits = "";
}

// First its product, and then its batch.
async function nameFound(text) {
  if (question() === "found") return Object.assign(hand, { found: text, aside: "batch" });
  const { ok } = await answer(address.found, { product: hand.found, batch: text });
  ask(null);
  if (ok && !job.sku) await finish(0); // The question whether it is empty has had its answer.
}

async function confirm() {
  const asked = question();
  if (asked === "confirmation") return finish(job.qty);
  if (asked === "empty") return finish(0);
  if (asked === "batch") return nameFound("");
  if (asked === "missing") return (await answer(address.missing, {})).ok && leave();
  if (hand.doubted && !hand.digits) return finish(hand.doubted, { is_confirmed: true });
  return giveQuantity(hand.digits || (["full", "filled"].includes(asked) ? "0" : "CMD-OK"));
}

async function read(scanned) {
  const { container, product } = hand;
  const { ok, meaning } = await answer(address.scan, { scanned, container, product, device, station });
  if (!ok || ["cleared", "receipt"].includes(meaning)) return;
  hand.isBegun = true;
  if (meaning === "confirmation") await finish(job.qty);
  else hand[meaning] = scanned;
}

function obey(text) {
  const name = /^CMD-(.+)$/i.exec(text)?.[1].toUpperCase(), wantsQuantity = QUANTITIES.includes(question());
  if (!name && ["found", "batch"].includes(question())) return nameFound(text);
  if (!name) return wantsQuantity ? giveQuantity(text) : hand.aside ? refuse("notNow", text) : read(text);
  if (/^\d$/.test(name) && wantsQuantity) hand.digits += name;
  else if (Object.hasOwn(COMMANDS, name) && COMMANDS[name].may()) return COMMANDS[name].run();
  else refuse("notNow", text);
}

// Scans come faster than answers, so they wait their turn. One that was made for a job never counts for the next.
function enqueue(text) {
  const meantFor = job?.msg_id;
  backlog = backlog.then(async () => {
    const isStale = job?.msg_id !== meantFor && job;
    await (isStale ? refuse("notNow", text) : obey(text));
    draw();
  }).catch(reportError);
}

if (address) {
  catchScans();
  byId("scan").onsubmit = (event) => {
    event.preventDefault();
    const text = takeScan(byId("scanned"));
    // A scanner's stray Enter must confirm nothing, while a touch on OK does.
    if (text || document.activeElement !== byId("scanned")) enqueue(text || "CMD-OK");
  };
}
for (const button of document.querySelectorAll("[data-command]")) {
  button.onclick = () => {
    enqueue(`CMD-${button.dataset.command}`);
    button.blur();
    if (["SHORT", "FULL", "QTY", "FOUND"].includes(button.dataset.command)) byId("scanned").focus();
  };
}
byId("picture").onerror = () => { byId("picture").style.display = "none"; };
byId("picture").onload = () => { byId("picture").style.display = ""; };
follow(`/ws/handheld?${new URLSearchParams({ device, station })}`, (told) => {
  screen = told;
  byId("site-paused").hidden = !screen.sitePaused;
  byId("paused").hidden = !screen.paused;
  draw();
});
