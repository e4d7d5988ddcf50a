// Keeps #live current. Whatever a person types into is outside it, and so is never replaced.
const PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 6000;
const TIMEOUT_MS = 20000;
// Whatever the cause, content older than this is marked as out of date.
const OUTDATED_MS = 10000;
// A page that is slow to make is asked for less often, so that open screens cannot crowd out the engine.
const PAUSE_PER_WORK = 5;

const live = document.getElementById("live");
let shown = live?.innerHTML;
let timer;
let latest = 0;
let isPressing = false;
let watchdog;
let deferredAt = null;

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

function markOutdated(isOutdated) {
  document.getElementById("disconnected").hidden = !isOutdated;
  document.body.classList.toggle("stale", isOutdated);
  clearTimeout(watchdog);
  if (!isOutdated) watchdog = setTimeout(markOutdated, OUTDATED_MS, true);
}

// A click or a selection holds a change back, but not for long: a forgotten selection must not hide an alarm.
function show(fresh) {
  const hasChanged = fresh.innerHTML !== shown;
  if (hasChanged && isInUse() && performance.now() - (deferredAt ??= performance.now()) < LONGEST_PAUSE_MS) return;
  deferredAt = null;
  if (!hasChanged) return;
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
  markOutdated(!fresh);
  if (fresh) show(fresh);
  const earnedPause = fresh ? PAUSE_PER_WORK * (performance.now() - began) : 0;
  timer = setTimeout(refresh, Math.min(LONGEST_PAUSE_MS, Math.max(PAUSE_MS, earnedPause)));
}

addEventListener("pointerdown", () => (isPressing = true));
for (const type of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(type, () => (isPressing = false));
document.addEventListener("visibilitychange", refresh);
if (live) markOutdated(false);
timer = setTimeout(refresh, PAUSE_MS);
