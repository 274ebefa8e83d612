// What is drawn over the picture: the hits' boxes, the exemplar, and what is taken to be the object.
import { request, url } from "./api.js";
import { $, fill, h, over } from "./dom.js";
import { on } from "./events.js";
import { pictureOf, videoOf } from "./library.js";
import { player } from "./player.js";
import { route } from "./route.js";
import { search, shownHit } from "./search.js";

const exemplarBox = $("#exemplar");
const map = exemplarBox.querySelector("img");
let mapped, controller;

/** The size of the frame or picture in the viewer. */
export let size = [16, 9];

/** What the viewer shows, as an exemplar without a box. */
export const shown = () =>
  route.picture ? { picture: route.picture } : player.video && { video: player.video.id, time: player.time };

/** The query's exemplar, if the viewer is on its frame. */
export function exemplarHere() {
  const exemplar = route.query?.exemplar;
  if (!exemplar || player.playing) return null;
  if (route.picture) return exemplar.picture === route.picture ? exemplar : null;
  const { video, time } = player;
  return video && exemplar.video === video.id && Math.abs(exemplar.time - time) < 0.6 / video.fps
    ? exemplar
    : null;
}

/** Where a position of the pointer lies in the picture, in its pixels. */
export function pixelAt({ clientX, clientY }) {
  const { left, top, width, height } = $("#stage").getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share, axis) =>
    Math.round(Math.max(0, Math.min(1, share)) * size[axis]),
  );
}

async function layOut() {
  const { picture } = route;
  const source = picture ? await pictureOf(picture) : videoOf(route.video);
  if (picture !== route.picture) return;
  $("#stage").hidden = !source;
  if (!source) return;
  size = source.size;
  $("#screen").style.setProperty("--shape", size[0] / size[1]);
  $("#ink").setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  if (picture) Object.assign($("#still"), { hidden: false, src: url(`pictures/${picture}/preview`) });
  draw();
}

async function loadMap(exemplar) {
  if (mapped === JSON.stringify(exemplar)) return;
  controller?.abort();
  [mapped, map.hidden] = [null, true];
  // The hits come first, as both want the same cores. A brush stroke must show at once, though.
  if (!exemplar.strokes && search.state === "running") return;
  mapped = JSON.stringify(exemplar);
  const { signal } = (controller = new AbortController());
  try {
    const picture = await (await request(url("object-map"), { body: exemplar, signal })).blob();
    URL.revokeObjectURL(map.src);
    Object.assign(map, { src: URL.createObjectURL(picture), hidden: false });
  } catch {
    // The search fails for the same reason, and says so.
  }
}

/** The boxes of the sighting nearest to the playhead. */
function boxesNow() {
  const { time } = player;
  if (route.box && Math.abs(route.t - time) < 0.5) return [route.box];
  const hit = shownHit();
  if (!hit || time + 0.002 < hit.enters || time > hit.leaves) return [];
  const distance = (sighting) => Math.abs(sighting.time - time);
  const nearest = Math.min(...hit.sightings.map(distance));
  return hit.sightings.filter((sighting) => distance(sighting) === nearest).map((sighting) => sighting.box);
}

function draw() {
  const exemplar = exemplarHere();
  exemplarBox.hidden = !exemplar;
  if (exemplar) {
    Object.assign(exemplarBox.style, over(exemplar.box ?? [0, 0, ...size], size));
    loadMap(exemplar);
  }
  const boxes = exemplar || !player.video ? [] : boxesNow();
  const layer = $("#found");
  if (layer.children.length !== boxes.length)
    fill(
      layer,
      boxes.map(() => h("i.box")),
    );
  boxes.forEach((box, n) => Object.assign(layer.children[n].style, over(box, size)));
  layer.classList.toggle("doubtful", shownHit()?.confirmed === false);
}

on("route", layOut);
on("time player search", draw);
