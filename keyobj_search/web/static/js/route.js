// The address holds what is on screen, so that back, forward and bookmarks work.
//   video, t   the frame in the viewer        picture   or an uploaded picture
//   box        a box to show on that frame    panel     "selects", or the results
//   query      {exemplar or saved, right, wrong, level, sort, only}
import { emit } from "./events.js";

export let route = read();

function read() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const parsed = (name) => {
    try {
      return JSON.parse(fields.get(name)) ?? undefined;
    } catch {
      return undefined; // A bookmark that was cut short still opens its video.
    }
  };
  const [video, picture, panel] = ["video", "picture", "panel"].map((name) => fields.get(name) ?? undefined);
  return { video, picture, panel, t: +fields.get("t") || 0, box: parsed("box"), query: parsed("query") };
}

export function href(place) {
  const fields = Object.entries(place).filter(([, value]) => value);
  const text = ([name, value]) => [name, typeof value === "object" ? JSON.stringify(value) : value];
  return `#${new URLSearchParams(fields.map(text))}`;
}

export function go(place, { replace = false } = {}) {
  const moved = href(place) !== href(route);
  history[replace || !moved ? "replaceState" : "pushState"](null, "", href(place));
  route = read();
  emit("route");
}

/** Note the playhead in the address, which nothing needs to hear of. */
export function remember(t) {
  if (Math.abs(t - route.t) < 0.002) return;
  route = { ...route, t: +t.toFixed(4), box: undefined };
  history.replaceState(null, "", href(route));
}

/** The place that shows an exemplar and searches for it. */
export const finding = (exemplar) => ({
  video: exemplar.video,
  t: exemplar.time,
  picture: exemplar.picture,
  query: { exemplar },
});

addEventListener("popstate", () => {
  route = read();
  emit("route");
});
