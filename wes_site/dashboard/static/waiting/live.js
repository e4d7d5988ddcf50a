// Keeps #live current. Whatever a person types into is outside it, and so is never replaced.
const PAUSE_MS = 2000;
const TIMEOUT_MS = 20000;
// A page that is slow to make is asked for less often, so that open screens cannot crowd out the engine.
const PAUSE_PER_WORK = 5;

const live = document.getElementById("live");
let shown = live?.innerHTML;
let timer;
let latest = 0;
let isPressing = false;

export async function fetchPage(url, options = {}) {
  const answer = await fetch(url, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (answer.redirected) location.reload(); // The login has ended.
  if (!answer.ok) throw new Error(answer.statusText);
  return new DOMParser().parseFromString(await answer.text(), "text/html");
}

function isInUse() {
  const selection = getSelection();
  return isPressing || (!selection.isCollapsed && live.contains(selection.anchorNode));
}

const focusName = (element) => element.getAttribute("href") ?? element.parentElement.id;

function show(fresh) {
  if (fresh.innerHTML === shown || isInUse()) return;
  shown = fresh.innerHTML;
  const unfolded = new Set([...live.querySelectorAll("details[open]")].map((details) => details.id));
  const focused = live.contains(document.activeElement) && focusName(document.activeElement);
  for (const details of fresh.querySelectorAll("details")) details.open = unfolded.has(details.id);
  live.replaceChildren(...fresh.childNodes);
  [...live.querySelectorAll("a, summary")].find((one) => focusName(one) === focused)?.focus({ preventScroll: true });
}

export async function refresh() {
  clearTimeout(timer);
  if (!live || document.hidden) return;
  const turn = ++latest;
  const began = performance.now();
  const fresh = await fetchPage(location.href).then((page) => page.getElementById("live"), () => null);
  if (turn !== latest) return;
  document.getElementById("disconnected").hidden = Boolean(fresh);
  document.body.classList.toggle("stale", !fresh);
  if (fresh) show(fresh);
  timer = setTimeout(refresh, Math.max(PAUSE_MS, fresh ? PAUSE_PER_WORK * (performance.now() - began) : 0));
}

addEventListener("pointerdown", () => (isPressing = true));
for (const type of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(type, () => (isPressing = false));
document.addEventListener("visibilitychange", refresh);
timer = setTimeout(refresh, PAUSE_MS);
