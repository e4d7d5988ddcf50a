// An action that needs only a yes is confirmed here, and carried out by its page in the admin.

export function offerActions(panel, dialog, onDone) {
  const form = dialog.querySelector("form"), yes = dialog.querySelector(".main");
  panel.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-subject]");
    if (!link) return;
    event.preventDefault();
    [form.action, yes.textContent, yes.disabled] = [link.href, link.textContent, false];
    dialog.querySelector("h3").textContent = link.dataset.subject;
    dialog.querySelector("p").textContent = link.title;
    dialog.showModal();
  });
  dialog.querySelector("[type=button]").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    yes.disabled = true;
    const answer = await fetch(form.action, { method: "POST", body: new FormData(form) }).catch(() => null);
    yes.disabled = false;
    if (!answer) return;
    // The admin leads on when it has accepted. Otherwise its own page is opened, which says why not.
    if (!answer.redirected || answer.url.includes(form.dataset.login)) return form.submit();
    dialog.close();
    onDone();
  };
}
