// The video's scenes, shots and subshots, with the hits marked.
import { $, fill, h, paged } from "./dom.js";
import { on } from "./events.js";
import { scenesOf } from "./library.js";
import { player, seek } from "./player.js";
import { thumbnail } from "./thumbnails.js";
import { hitsIn, isSure } from "./timeline.js";
import { clock, count } from "./words.js";

const tree = $("#tree");
let drawn, list, current;
let scenes = [];
let nodes = []; // {part, element} of all that has been drawn
let hits = [];

function mark({ part, element }) {
  const within = (time) => part.start <= time && time < part.end;
  const seen = hits.filter((hit) => hit.sightings.some(({ time }) => within(time)) || within(hit.time));
  const sure = seen.filter(isSure).length;
  element.dataset.hits = sure ? "confirmed" : seen.length ? "doubtful" : "";
  element.querySelector(":scope > summary .tag")?.replaceChildren(sure ? count(sure, "hit") : "");
}

function node(part, element) {
  nodes.push({ part, element });
  mark(nodes.at(-1));
  return element;
}

function partButton(kind, part, label) {
  const title = `${label}: ${clock(part.start)} to ${clock(part.end)}`;
  return node(
    part,
    h(
      `button.part.${kind}`,
      { title, "aria-label": title, onclick: () => seek(part.start) },
      thumbnail(drawn, part.time),
    ),
  );
}

/** A shot, and when it has several subshots, a button that unfolds them. */
function shotNode(shot, number) {
  const subshots = h("span.subshots", { hidden: true });
  const unfold = ({ currentTarget }) => {
    if (!subshots.children.length)
      fill(
        subshots,
        shot.parts.map((part, n) => partButton("subshot", part, `Subshot ${number}.${n + 1}`)),
      );
    subshots.hidden = !subshots.hidden;
    currentTarget.ariaExpanded = !subshots.hidden;
  };
  const label = `${count(shot.parts.length, "subshot")} of shot ${number}`;
  return h(
    "span.shot-group",
    {},
    h(
      "span.shot-cell",
      {},
      partButton("shot", shot, `Shot ${number}`),
      shot.parts.length > 1 &&
        h(
          "button.unfold",
          { title: label, "aria-label": label, "aria-expanded": false, onclick: unfold },
          `${shot.parts.length}`,
        ),
    ),
    subshots,
  );
}

function sceneNode(scene, n) {
  const first = scenes.slice(0, n).reduce((sum, { parts }) => sum + parts.length, 1);
  return node(
    scene,
    h(
      "details.scene",
      { open: true },
      h(
        "summary",
        {},
        h("b", {}, `Scene ${n + 1}`),
        h("span.time.dim", {}, clock(scene.start)),
        h("span.dim", {}, count(scene.parts.length, "shot")),
        h("span.tag"),
      ),
      h(
        ".shots",
        {},
        scene.parts.map((shot, k) => shotNode(shot, first + k)),
      ),
    ),
  );
}

function markAll() {
  hits = drawn ? hitsIn(drawn) : [];
  nodes.forEach(mark);
}

async function draw() {
  const { video } = player;
  if (video === drawn) return;
  [drawn, scenes, nodes, current] = [video, [], [], null];
  fill(tree);
  const found = video ? await scenesOf(video.id) : [];
  if (video !== drawn) return;
  scenes = found;
  markAll();
  fill(tree, (list = paged(h(""), scenes, sceneNode, 8)));
  followPlayhead();
}

function followPlayhead() {
  const holds = ({ start, end }) => start <= player.time + 0.002 && player.time + 0.002 < end;
  if (current && holds(current.part)) return;
  const at = scenes.findIndex(holds);
  if (at < 0) return;
  list.reach(at);
  const shot = scenes[at].parts.find(holds);
  current?.element.removeAttribute("aria-current");
  current = nodes.find(({ part }) => part === shot);
  current.element.ariaCurrent = "true";
  if (tree.matches(":hover")) return;
  const [inner, outer] = [current.element.getBoundingClientRect(), tree.getBoundingClientRect()];
  if (inner.top < outer.top + 28 || inner.bottom > outer.bottom) tree.scrollTop += inner.top - outer.top - 32;
}

on("player", draw);
on("time", followPlayhead);
on("search marks", markAll);
