// An action that needs only a yes is confirmed here, and carried out by its page in the admin.

import { request } from "./requests.js";

export function offerActions(panel, dialog, onDone) {
  const form = dialog.querySelector("form"), yes = dialog.querySelector(".main");
  const failed = dialog.querySelector("[role=alert]");
  panel.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-subject]");
    if (!link) return;
    event.preventDefault();
    [form.action, yes.textContent, yes.disabled, failed.hidden] = [link.href, link.textContent, false, true];
    form.elements._shown_for.value = link.dataset.shownFor;
    dialog.querySelector("h3").textContent = link.dataset.subject;
    dialog.querySelector("p").textContent = link.title;
    dialog.showModal();
  });
  dialog.querySelector("[type=button]").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const answer = await submit(form, yes, failed);
    if (!answer) return;
    // The admin redirects when it has accepted. Otherwise its own page is opened, which says why not.
    if (!answer.redirected || answer.url.includes(form.dataset.login)) return form.submit();
    dialog.close();
    onDone();
  };
}

// The page stays when the server is down, so that it can say that the site was not paused.
export function offerPause(form, failed) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    const answer = await submit(form, event.submitter, failed);
    if (answer && answer.status !== 204) location.reload(); // The login has ended, or may no longer do this.
  };
}

// Resolves to null, and shows `failed`, if the server did not answer.
async function submit(form, button, failed) {
  const body = new FormData(form, button);
  [button.disabled, failed.hidden] = [true, true];
  const answer = await request(form.action, { method: "POST", body }).catch(() => null);
  button.disabled = false;
  failed.hidden = answer !== null && answer.status < 500;
  return failed.hidden ? answer : null;
}
