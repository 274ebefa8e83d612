// Timelines with the hits marked: the one that scrubs under the picture, and one for each video in the results.
import { $, fill, h, percent } from "./dom.js";
import { on } from "./events.js";
import { shotsOf } from "./library.js";
import { markOf } from "./marks.js";
import { player, seek } from "./player.js";
import { search, showHit } from "./search.js";
import { thumbnail } from "./thumbnails.js";
import { clock } from "./words.js";

const MOST_CUTS = 400; // More would be a solid bar.
const LEAST_MARKED = 0.1; // Nearly every shot is a hit of some score.
const track = $("#track");
const [cuts, spans, head, preview] = [h(".cuts"), h(".spans"), h("i.head"), h(".preview", { hidden: true })];
let drawn, previewed;

export const isSure = (hit) => (markOf(hit) ?? (hit.confirmed && "right")) === "right";
const worthMarking = (hit) => isSure(hit) || (!markOf(hit) && hit.score >= LEAST_MARKED);
export const hitsIn = (video) => search.hits.filter((hit) => hit.video_id === video.id && worthMarking(hit));

function span(video, hit, attributes = {}) {
  const style = {
    left: percent(hit.enters / video.duration),
    width: percent((hit.leaves - hit.enters) / video.duration),
  };
  return h(isSure(hit) ? "i.span" : "i.span.doubtful", { style, ...attributes });
}

export function hitStrip(video) {
  const marks = hitsIn(video).map((hit) =>
    span(video, hit, { title: clock(hit.time), onclick: () => showHit(hit, { play: true }) }),
  );
  return h(".strip", {}, h("span.clip", { title: video.path }, video.name), h(".spans", {}, marks));
}

function drawSpans() {
  const { video } = player;
  fill(spans, video && hitsIn(video).map((hit) => span(video, hit)));
}

async function drawVideo() {
  const { video } = player;
  if (video === drawn) return;
  drawn = video;
  track.hidden = !video;
  drawSpans();
  fill(cuts);
  const shots = video ? await shotsOf(video.id) : [];
  if (video !== drawn || shots.length > MOST_CUTS) return;
  fill(
    cuts,
    shots.slice(1).map(({ start }) => h("i", { style: { left: percent(start / video.duration) } })),
  );
}

function point(event) {
  const { left, width } = track.getBoundingClientRect();
  const { video } = player;
  const share = Math.max(0, Math.min(1, (event.clientX - left) / width));
  const time = Math.floor(share * video.duration * video.fps) / video.fps;
  if (track.hasPointerCapture(event.pointerId)) seek(time);
  preview.hidden = false;
  preview.style.left = `clamp(80px, ${percent(share)}, 100% - 80px)`;
  if (previewed !== Math.round(time))
    fill(preview, thumbnail(video, (previewed = Math.round(time))), h("span.time"));
  preview.lastChild.textContent = clock(time);
}

fill(track, cuts, spans, head, preview);
Object.assign(track, { role: "slider", tabIndex: 0, ariaLabel: "Position" });
track.onpointerdown = (event) => (track.setPointerCapture(event.pointerId), point(event));
track.onpointermove = point;
track.onpointerleave = () => ((preview.hidden = true), (previewed = null));
on("player", drawVideo);
on("search marks", drawSpans);
on("time", () => {
  head.style.left = percent(player.time / player.video.duration);
  Object.assign(track, {
    ariaValueNow: Math.round((100 * player.time) / player.video.duration),
    ariaValueText: clock(player.time),
  });
});
