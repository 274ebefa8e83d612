// Line icons on a 24-unit square.
import { h, svg } from "./dom.js";

const PATHS = {
  back: "M15 5l-7 7 7 7",
  bin: "M4 9h16v11H4zM6 6h12M8 3h8",
  box: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  brush: "M20 4l-9 11-2-2zM8 15c-3 0-2 4-5 5 5 1 7-1 7-3z",
  down: "M5 9l7 7 7-7",
  export: "M12 4v11M7 11l5 5 5-5M5 20h14",
  first: "M6 5v14M19 5l-9 7 9 7z",
  folder: "M3 6h7l2 2h9v11H3z",
  keys: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14h8",
  last: "M18 5v14M5 5l9 7-9 7z",
  minus: "M5 12h14",
  muted: "M4 9v6h4l5 4V5L8 9zM17 10l4 4M21 10l-4 4",
  on: "M9 5l7 7-7 7",
  pause: "M8 5v14M16 5v14",
  picture: "M4 5h16v14H4zM4 16l5-5 4 4 3-2 4 4M15.5 9h.1",
  play: "M7 4l13 8-13 8z",
  plus: "M12 5v14M5 12h14",
  right: "M5 13l4 4L19 7",
  save: "M7 4h10v16l-5-4-5 4z",
  sound: "M4 9v6h4l5 4V5L8 9zM17 8c2 2 2 6 0 8",
  theme: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z",
  up: "M5 15l7-7 7 7",
  wrong: "M6 6l12 12M18 6L6 18",
};

export function icon(name) {
  const element = svg("svg", { viewBox: "0 0 24 24", class: "icon", "aria-hidden": true });
  element.append(svg("path", { d: PATHS[name] }));
  return element;
}

export const iconButton = (name, label, onclick, attributes = {}) =>
  h(
    "button.quiet",
    { type: "button", title: label, "aria-label": label, onclick, ...attributes },
    icon(name),
  );

for (const element of document.querySelectorAll("[data-icon]")) element.prepend(icon(element.dataset.icon));
