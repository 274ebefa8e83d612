// Building the page. Strings only ever become text nodes, so no name can become markup.

export const $ = (selector) => document.querySelector(selector);

/** h("button.primary", {onclick, title}, "Save"). Children that are false or null are left out. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (key.startsWith("aria-")) element.setAttribute(key, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

export function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

export const percent = (share) => `${share * 100}%`;

/** The style that lays a box over a picture of this size. */
export function over([x0, y0, x1, y1], [width, height]) {
  return {
    left: percent(x0 / width),
    top: percent(y0 / height),
    width: percent((x1 - x0) / width),
    height: percent((y1 - y0) / height),
  };
}

export function whenSeen(element, action) {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    action();
  });
  observer.observe(element);
  return element;
}

/** Fill `list` a page at a time, as its end scrolls into view. `list.reach(n)` makes and returns item n. */
export function paged(list, items, draw, size = 24) {
  const made = [];
  const more = () => {
    const page = items.slice(made.length, made.length + size).map((item, n) => draw(item, made.length + n));
    made.push(...page);
    list.append(...page);
    if (made.length < items.length) whenSeen(page.at(-Math.ceil(size / 4)), more);
  };
  list.reach = (n) => {
    while (made.length <= Math.min(n, items.length - 1)) more();
    return made[n];
  };
  more();
  return list;
}

let toastTimer;
export function toast(message, failed = false) {
  const element = $("#toast");
  element.hidePopover(); // Showing it anew lifts it over an open dialog.
  element.textContent = message;
  element.classList.toggle("failed", failed);
  element.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.hidePopover(), failed ? 9000 : 3500);
}

/** Run `action(fields)` when a dialog's form is sent, with its button busy meanwhile. */
export function onSubmit(dialog, action) {
  const [form, button] = [dialog.querySelector("form"), dialog.querySelector(".primary")];
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await action(form.elements);
    } finally {
      button.ariaBusy = null;
    }
  };
}

export const notice = (title, ...details) => h(".state", {}, h("h2", {}, title), details);
