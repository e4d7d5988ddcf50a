// Every code and message reaches the page as a text node, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Leaves unchanged rows alone, so that a click on one is not lost to a refresh.
export function showRows(list, rows) {
  rows.forEach((row, position) => {
    const shown = list.children[position];
    if (!shown) list.append(row);
    else if (!shown.isEqualNode(row)) shown.replaceWith(row);
  });
  while (list.children.length > rows.length) list.lastElementChild.remove();
}

// A button that opens a thing's details.
export function picker(kind, code, ...children) {
  const button = element("button", { type: "button", className: "link" }, ...children);
  Object.assign(button.dataset, { kind, code });
  return button;
}
