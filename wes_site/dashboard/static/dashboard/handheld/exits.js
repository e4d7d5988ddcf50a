// The containers at the exits. A scan, or a row's button, marks one as taken.

import { byId, element } from "../elements.js";
import { catchScans, follow, send, takeScan } from "./answers.js";

const form = byId("take");

function takenButton(code) {
  const onclick = () => confirm(form.dataset.question.split("{code}").join(code)) && send(form.action, { scanned: code });
  return element("button", { onclick }, form.dataset.label);
}

if (form) {
  catchScans();
  form.onsubmit = (event) => {
    event.preventDefault();
    send(form.action, { scanned: takeScan(form.elements.scanned) });
  };
}
follow("/ws/handheld", ({ containers }) => {
  byId("nothing").hidden = containers.length > 0;
  byId("standing").replaceChildren(...containers.map(([code, exit, isHeld]) => element(
    "li", {}, element("b", {}, code), element("span", {}, exit),
    isHeld ? element("strong", { className: "notice" }, byId("standing").dataset.held) : form ? takenButton(code) : "")));
});
