// What the server told the live floor when it was opened.

import { byId } from "./elements.js";

export const start = JSON.parse(byId("start").textContent);
export const language = document.documentElement.lang;
export const say = (name, values) => start.texts[name].replace(/%\((\w+)\)s/g, (_, key) => values[key]);
export const siteClock = (timeStyle) => new Intl.DateTimeFormat(
  language, { timeZone: start.timeZone, timeStyle, hourCycle: "h23" });
