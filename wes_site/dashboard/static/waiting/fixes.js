// Shows a fix's form in a dialog, over the page that offered it.
import { fetchPage, refresh } from "./live.js";

const ACCEPTED_MS = 6000;
const [dialog, place, failed, accepted] = ["fix-dialog", "fix-place", "fix-failed", "accepted"].map((id) =>
  document.getElementById(id),
);
let fading;

async function load(url, options) {
  const sheet = await fetchPage(url, options).then((page) => page.querySelector(".fix-sheet"), () => null);
  failed.hidden = Boolean(sheet);
  return sheet;
}

function present(sheet) {
  if (sheet?.hasAttribute("data-done")) {
    dialog.close();
    accepted.textContent = sheet.textContent;
    accepted.hidden = false;
    clearTimeout(fading);
    fading = setTimeout(() => (accepted.hidden = true), ACCEPTED_MS);
    refresh();
    return;
  }
  if (sheet) place.replaceChildren(sheet);
  if (!dialog.open) dialog.showModal();
  place.querySelector("input:not([type=hidden]), select")?.focus();
}

async function submit(form) {
  const button = form.querySelector("button");
  button.disabled = true;
  present(await load(form.getAttribute("action"), { method: "POST", body: new FormData(form) }));
  button.disabled = false;
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-fix]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  place.replaceChildren();
  const sheet = await load(link.href);
  const form = sheet?.querySelector("form");
  // Acknowledging moves nothing, so it is not asked about twice.
  if (form && link.dataset.fix === "acknowledge") submit(form);
  else present(sheet);
});

place.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(event.target);
});
