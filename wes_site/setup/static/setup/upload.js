// Sends the form whenever it changes and shows the answer in place, so the chosen file never has to be stored.
const form = document.getElementById("upload");
const file = form.elements.file;
const preview = document.getElementById("preview");
const trouble = document.getElementById("trouble");
// The choices that lose their meaning when another changes. They are not sent, so the server makes them anew.
const DEPENDENTS = {
  sheet: "[name=header_row], [name^=column_], [name^=filter_]",
  header_row: "[name^=column_], [name^=filter_]",
  filter_column: "[name=filter_values]",
};
let latest = 0;

function complain(text) {
  trouble.textContent = text;
  trouble.hidden = !text;
}

async function send(submitter) {
  const turn = ++latest;
  const body = new FormData(form, submitter);
  const focused = document.activeElement?.id;
  complain(file.files[0]?.size > Number(form.dataset.mostBytes) ? form.dataset.tooLarge : "");
  form.ariaBusy = String(file.files.length > 0 && trouble.hidden);
  if (form.ariaBusy === "false") return;
  for (const button of preview.querySelectorAll("button")) button.disabled = true;
  try {
    const answer = await fetch(location.pathname, { method: "POST", body });
    const text = await answer.text();
    if (turn !== latest) return;
    if (answer.redirected) return location.reload(); // The login has ended.
    if (!answer.ok) throw new Error(answer.statusText);
    if (answer.headers.get("Content-Type").includes("json")) return location.assign(JSON.parse(text).next);
    const isFirst = !preview.hasChildNodes();
    preview.innerHTML = text;
    if (isFirst) preview.scrollIntoView({ block: "nearest" });
    document.getElementById(focused)?.focus({ preventScroll: true });
  } catch {
    if (turn !== latest) return;
    complain(form.dataset.failed);
  }
  form.ariaBusy = "false";
}

// A browser reports no change when the same file is chosen again, after it was corrected.
file.addEventListener("click", () => {
  file.value = "";
  preview.replaceChildren();
  send();
});

form.addEventListener("change", ({ target }) => {
  if (target === file || target.name === "encoding") preview.replaceChildren();
  for (const field of preview.querySelectorAll(DEPENDENTS[target.name] ?? ":not(*)")) field.disabled = true;
  send();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.submitter);
});
