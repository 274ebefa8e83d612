// Hyperlinks in the picture: the key objects of the paused frame.
import { get } from "./api.js";
import { $, fill, h, over } from "./dom.js";
import { on } from "./events.js";
import { player } from "./player.js";
import { followLink } from "./search.js";
import { size } from "./stage.js";

let objects = []; // The most distinct first.
let lit, pointer, loaded, timer;

/** How far from a box's middle a point is: 0 there, 1 at the edge. */
function offCentre({ box: [x0, y0, x1, y1] }, [x, y]) {
  return Math.max(Math.abs(2 * x - x0 - x1) / (x1 - x0), Math.abs(2 * y - y0 - y1) / (y1 - y0));
}

function light(object, others = []) {
  lit = object;
  const outline = (each) =>
    h(each === lit ? "i.link-box.lit" : "i.link-box", { style: over(each.box, size) });
  fill($("#links"), others.map(outline), lit && outline(lit));
  $("#stage").classList.toggle("linked", Boolean(lit));
}

/** Key objects overlap. The one that is lit is distinct, and has the pointer near its middle. */
export function hover(point) {
  pointer = point;
  const under = point ? objects.filter((object) => offCentre(object, point) <= 1) : [];
  const cost = (object) => offCentre(object, point) + objects.indexOf(object) / objects.length;
  under.sort((a, b) => cost(a) - cost(b));
  light(under[0], under.slice(1, 2));
}

export function cycleLinks(direction) {
  const at = objects.indexOf(lit);
  light(objects.at(at < 0 ? Math.min(direction, 0) : (at + direction) % objects.length));
}

/** Follow the lit link, if there is one. */
export function followLit() {
  if (!lit) return false;
  followLink({ video: player.video.id, time: lit.time, box: lit.box });
  return true;
}

function load() {
  const { video, time, playing } = player;
  const wanted = video && !playing ? `${video.id} ${time}` : null;
  if (wanted === loaded) return;
  loaded = wanted;
  objects = [];
  light();
  clearTimeout(timer);
  if (!wanted) return;
  timer = setTimeout(async () => {
    const found = await get(`videos/${video.id}/objects`, { t: time });
    if (wanted !== loaded) return;
    objects = found;
    hover(pointer);
  }, 60);
}

on("player", load);
