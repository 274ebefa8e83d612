// The selects bin: hits ticked in any search, trimmed and put in order.
import { $, fill, h, notice, paged, toast } from "./dom.js";
import { emit, on } from "./events.js";
import { exportHits } from "./exports.js";
import { icon, iconButton } from "./icons.js";
import { kept, videoOf } from "./library.js";
import { frameAt, player, seek } from "./player.js";
import { go, route } from "./route.js";
import { thumbnail } from "./thumbnails.js";
import { clock, count, length, parseClock } from "./words.js";

let selects = []; // {hit, name}; the hit's `enters` and `leaves` are the trim
let active = null; // The hit that I and O trim.

const same = (a, b) => a.video_id === b.video_id && a.start === b.start && a.end === b.end;
export const isSelected = (hit) => selects.some((select) => same(select.hit, hit));

function store(changed) {
  selects = changed;
  kept.set("selects", selects);
  emit("selects");
}

export function selectAll(hits, name) {
  store([...selects, ...hits.filter((hit) => !isSelected(hit)).map((hit) => ({ hit: { ...hit }, name }))]);
}

export function toggleSelect(hit, name) {
  if (isSelected(hit)) return store(selects.filter((select) => !same(select.hit, hit)));
  active = hit;
  selectAll([hit], name);
}

/** Move an edge to the frame nearest a time. The out point is exclusive. */
function trim(hit, edge, time) {
  const { fps, duration } = videoOf(hit.video_id);
  const trimmed = { ...hit, [edge]: Math.min(Math.round(time * fps) / fps, duration) };
  if (trimmed.leaves - trimmed.enters > 0.5 / fps) Object.assign(hit, trimmed);
  else toast("Give a time such as 1:54.5, with the in point before the out point.", true);
  store(selects);
}

export function trimToPlayhead(
  edge,
  hit = selects.find((select) => active && same(select.hit, active))?.hit,
) {
  if (!hit || hit.video_id !== player.video?.id)
    return toast("Play a select first, then set its in or out point.");
  trim(hit, edge, (frameAt(player.time) + (edge === "leaves" ? 1 : 0)) / player.video.fps);
}

function play(hit) {
  active = hit;
  go({ video: hit.video_id, t: hit.enters, query: route.query, panel: "selects" });
  seek(hit.enters, true, hit.leaves);
  draw();
}

function row({ hit, name }, n) {
  const video = videoOf(hit.video_id);
  const edge = (field, label, key) =>
    h(
      "span.edge",
      {},
      h(
        "button",
        { onclick: () => trimToPlayhead(field, hit), title: `Set to the playhead (${key})` },
        label,
      ),
      h("input.time", {
        value: clock(hit[field]),
        "aria-label": `${label} point`,
        onchange: ({ target }) => trim(hit, field, parseClock(target.value)),
      }),
    );
  const move = (by) => () => store(selects.toSpliced(n, 1).toSpliced(n + by, 0, selects[n]));
  return h(
    "article.select",
    { "aria-current": Boolean(active && same(hit, active)) },
    h(
      "button.part",
      { onclick: () => play(hit), "aria-label": `Play select ${n + 1}` },
      thumbnail(video, hit.time, [hit.box]),
    ),
    h(
      "",
      {},
      h(
        "p.clip",
        { title: video.path },
        h("b", {}, name || video.name),
        h("span.dim", {}, ` ${length(hit.leaves - hit.enters)}`, name && ` · ${video.name}`),
      ),
      h("p", {}, edge("enters", "In", "I"), edge("leaves", "Out", "O")),
    ),
    h(
      "span.order",
      {},
      iconButton("up", "Move up", move(-1), { disabled: n === 0 }),
      iconButton("down", "Move down", move(1), { disabled: n === selects.length - 1 }),
    ),
    iconButton("wrong", "Remove from selects", () => toggleSelect(hit)),
  );
}

function draw() {
  const panel = $("#selects");
  for (const badge of document.querySelectorAll(".count")) badge.textContent = selects.length || "";
  if (!selects.length)
    return fill(
      panel,
      notice(
        "No selects yet",
        h("p.dim", {}, "Tick hits in any search. Trim them here, and export only those."),
      ),
    );
  // Drawing anew must not lose the place of someone who is scrolling or tabbing.
  const controls = () => [...panel.querySelectorAll("button, input")];
  const [focus, top, shown] = [
    controls().indexOf(document.activeElement),
    panel.querySelector(".scroll")?.scrollTop,
    panel.querySelectorAll(".select").length,
  ];
  const hits = selects.map(({ hit }) => hit);
  const list = paged(h(".scroll"), selects, row);
  list.reach(shown - 1);
  fill(
    panel,
    h(
      "header",
      {},
      h(
        ".subject",
        {},
        h(
          "",
          {},
          h("h2", {}, count(hits.length, "select")),
          h("p.dim", {}, `${length(hits.reduce((sum, hit) => sum + hit.leaves - hit.enters, 0))} in all`),
        ),
        h("button", { onclick: () => confirm("Empty the selects bin?") && store([]) }, "Empty"),
        h("button.primary", { onclick: () => exportHits(hits, "selects") }, icon("export"), "Export"),
      ),
    ),
    list,
  );
  list.scrollTop = top;
  controls()[focus]?.focus();
}

function load() {
  selects = kept.get("selects", []).filter(({ hit }) => videoOf(hit.video_id));
  emit("selects");
}

export function showPanel(panel) {
  const first = !route.video && !route.picture && selects[0]?.hit;
  go(first ? { video: first.video_id, t: first.enters, panel } : { ...route, t: player.time, panel });
}

on("library", load);
on("selects", () => setTimeout(draw)); // After a Tab out of an edited time has moved the focus.
addEventListener("storage", load); // Another tab changed them.
$("#open-selects").onclick = $("#tab-selects").onclick = () => showPanel("selects");
$("#tab-results").onclick = () => showPanel(undefined);
