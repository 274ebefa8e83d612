// How the page's parts hear of changes: route, library, search, stale, marks, selects, time, player and tool.

const bus = new EventTarget();

export const emit = (name) => bus.dispatchEvent(new Event(name));

export function on(names, listener) {
  for (const name of names.split(" ")) bus.addEventListener(name, () => listener());
}
