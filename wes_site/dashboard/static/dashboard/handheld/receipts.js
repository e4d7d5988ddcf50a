// The receipts whose goods are still expected, on the Receive tab.
import { byId, element, showRows } from "../elements.js";
import { send } from "./answers.js";

const list = byId("receipts");

export function drawReceipts(receipts = [], walls) {
  if (!list) return;
  const isHere = (receipt) => walls.some((wall) => wall.station === receipt.station);
  byId("no-receipts").hidden = receipts.length > 0;
  showRows(list, receipts.map((receipt) => element(
    "li", {},
    element("div", {}, element("b", {}, receipt.ref), " ", element("span", {}, receipt.station ?? ""), ...receipt.lines.map(
      ({ sku, batch, qty, put_qty }) => element("p", { className: "none" }, `${put_qty}/${qty} × ${sku} ${batch}`))),
    isHere(receipt) || !list.dataset.address ? "" : element("button", { value: receipt.ref }, list.dataset.label))));
}

list?.addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  target.blur();
  send(list.dataset.address, { device: byId("device").dataset.device, ref: target.value });
});
