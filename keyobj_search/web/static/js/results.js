// The results panel.
import { url } from "./api.js";
import { $, fill, h, notice, paged } from "./dom.js";
import { on } from "./events.js";
import { exportHits } from "./exports.js";
import { job } from "./footage.js";
import { keyObjects } from "./home.js";
import { icon, iconButton } from "./icons.js";
import { videoOf } from "./library.js";
import { exportMarks, markOf, marks, marksAreNew, saveObject, searchAgain, toggleMark } from "./marks.js";
import { player } from "./player.js";
import { finding, href, route } from "./route.js";
import { peers, requery, runSearch, search, showHit, shownHit, stepHit } from "./search.js";
import { isSelected, selectAll, toggleSelect } from "./selects.js";
import { cutout, thumbnail } from "./thumbnails.js";
import { hitStrip, isSure } from "./timeline.js";
import { baseName, clock, count, length } from "./words.js";

const panel = $("#results");
const [feedback, position, strips] = [h(".feedback"), h("span.position.time"), h(".strips")];
let cards = new Map();
let lists = [];
let current, idleFor;

/** What an export of the results holds: the confirmed hits, as corrected by the marks. */
export const keptHits = () => search.hits.filter(isSure);
export const objectName = () => marks().name ?? "";

function refreshCard(card, hit) {
  card.dataset.mark = markOf(hit) ?? "";
  for (const verdict of ["right", "wrong"])
    card.querySelector(`[name=${verdict}]`).ariaPressed = markOf(hit) === verdict;
  card.querySelector("input").checked = isSelected(hit);
}

function card(hit) {
  const video = videoOf(hit.video_id);
  const boxes = hit.sightings.filter(({ time }) => time === hit.time).map(({ box }) => box);
  const play = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    showHit(hit, { play: true });
  };
  const element = h(
    hit.confirmed ? "article.hit" : "article.hit.doubtful",
    {},
    h(
      "a",
      {
        href: href({ video: video.id, t: hit.time, query: route.query }),
        onclick: play,
        "aria-label": `Play ${video.name} from ${clock(hit.time)}`,
      },
      thumbnail(video, hit.time, boxes.length ? boxes : [hit.box]),
      h("span.score", { title: "Confidence" }, `${Math.round(hit.score * 100)}%`),
      (hit.query_shot || hit.offline) && h("span.note", {}, hit.offline ? "offline" : "exemplar"),
    ),
    h("input", {
      type: "checkbox",
      title: "Add to selects (S)",
      "aria-label": "Add to selects",
      onchange: () => toggleSelect(hit, objectName()),
    }),
    h(
      "footer",
      {},
      h(
        "span",
        {},
        h("span.time", {}, clock(hit.time)),
        h("small.dim.clip", { title: video.path }, `${length(hit.screen_time)} · ${video.name}`),
      ),
      iconButton("right", "Right (Y)", () => toggleMark(hit, "right"), { name: "right" }),
      iconButton("wrong", "Wrong (X)", () => toggleMark(hit, "wrong"), { name: "wrong" }),
    ),
  );
  cards.set(hit, element);
  refreshCard(element, hit);
  return element;
}

function choice(label, field, options) {
  const entries = Object.entries(options).map(([value, text]) =>
    h("option", { value, selected: value === route.query[field] }, text),
  );
  return h(
    "select",
    { "aria-label": label, onchange: ({ target }) => requery({ [field]: target.value || undefined }) },
    entries,
  );
}

function heading() {
  const { exemplar, saved, level = "shot", only = route.video } = route.query;
  const { state, answer } = search;
  const found = answer?.confirmed ? `Found in ${count(answer.confirmed, level)}` : "No confident match";
  const videos = new Set(keptHits().map((hit) => hit.video_id)).size;
  const facts = answer?.confirmed
    ? `${length(answer.screen_time)} on screen, in ${count(videos, "video")}`
    : "";
  const ready = { disabled: state !== "done" };
  return h(
    "header",
    {},
    h(
      ".subject",
      {},
      exemplar
        ? h(
            "a",
            { href: href({ ...finding(exemplar), query: route.query }), title: "Show the exemplar" },
            cutout(exemplar),
          )
        : h(
            "span.cutout",
            {},
            state === "done" && h("img.sharp", { src: url("saved/preview", { name: saved }), alt: "" }),
          ),
      h(
        "",
        { role: "status" },
        h("h2.clip", {}, { running: "Searching…", failed: "The search failed" }[state] ?? found),
        h("p.dim.clip", {}, [objectName(), facts].filter(Boolean).join(" · ")),
      ),
      h("button", { onclick: saveObject, ...ready }, icon("save"), "Save"),
      h(
        "button.primary",
        { onclick: () => exportHits(keptHits(), objectName()), ...ready },
        icon("export"),
        "Export",
      ),
    ),
    h(
      ".options",
      {},
      choice("Order", "sort", {
        "": "Best first",
        time: "In time order",
        size: "Largest first",
        duration: "Longest first",
      }),
      choice("One hit for each", "level", { "": "By shot", scene: "By scene", subshot: "By subshot" }),
      choice("Where", "only", { "": "All videos", ...(videoOf(only) && { [only]: videoOf(only).name }) }),
      h(
        "span.steps",
        {},
        iconButton("back", "Previous appearance (P)", () => stepHit(-1)),
        position,
        iconButton("on", "Next appearance (N)", () => stepHit(1)),
      ),
    ),
  );
}

/** What was searched and what was not, so that an empty list is not taken for more than it is. */
function coverage() {
  const { videos, duration, pending } = search.answer.searched;
  const names =
    pending.slice(0, 5).map(baseName).join(", ") +
    (pending.length > 5 ? ` and ${pending.length - 5} more` : "");
  return h(
    "p.coverage.dim",
    {},
    `Searched ${count(videos, "video")}, ${length(duration)} in all. `,
    pending.length > 0 && `Not indexed yet: ${names}. `,
    job.state === "running" && "Indexing is still going on.",
  );
}

function body() {
  if (search.state === "running")
    return h(
      ".grid",
      {},
      Array.from({ length: 12 }, () => h("span.blank")),
    );
  if (search.state === "failed")
    return notice(search.error, h("button", { onclick: () => runSearch(true) }, "Try again"));
  const groups = [true, false].map((confirmed) => search.hits.filter((hit) => hit.confirmed === confirmed));
  lists = groups.map((hits) => ({ hits, list: paged(h(".grid"), hits, card) }));
  const [sure, doubtful] = groups;
  return [
    strips,
    sure.length
      ? [
          h(
            "h3",
            {},
            "Confirmed",
            h("button.link", { onclick: () => selectAll(keptHits(), objectName()) }, "Add all to selects"),
          ),
          lists[0].list,
        ]
      : notice(
          "Nothing matched for sure",
          coverage(),
          h("p.dim", {}, "Try a tighter box, another frame, or the brush."),
        ),
    doubtful.length > 0 && [
      h("h3", {}, "Doubtful", h("span.dim", {}, "Probably something else. Mark any that is right.")),
      lists[1].list,
    ],
    sure.length > 0 && coverage(),
  ];
}

function drawMarks() {
  if (search.state !== "done") return fill(feedback);
  const { right, wrong } = marks();
  cards.forEach(refreshCard);
  const videos = [...new Set(search.hits.filter(isSure).map((hit) => hit.video_id))].map(videoOf);
  fill(strips, paged(h(""), videos, hitStrip));
  const [marked, due] = [right.length + wrong.length > 0, marksAreNew() || search.stale];
  fill(
    feedback,
    marked && [
      h("span", {}, `${right.length} right, ${wrong.length} wrong`),
      h("button.link", { onclick: exportMarks }, "Export marks"),
    ],
    search.stale && h("span.dim", {}, "The library has changed."),
    (marked || due) &&
      h(
        "button.primary",
        { onclick: searchAgain, disabled: !due, title: "Search again (R)" },
        "Search again",
      ),
  );
}

function drawCurrent(force = false) {
  const hit = shownHit();
  if (hit === current && !force) return;
  position.textContent = `${peers().indexOf(hit) + 1 || "–"} / ${peers().length}`;
  cards.get(current)?.removeAttribute("aria-current");
  current = hit;
  for (const { hits, list } of lists) list.reach(hits.indexOf(hit))?.setAttribute("aria-current", true);
  if (!force && !player.playing) cards.get(hit)?.scrollIntoView({ block: "nearest" });
}

function drawIdle() {
  if (route.query || idleFor === player.video) return;
  idleFor = player.video;
  fill(
    panel,
    h(
      ".scroll",
      {},
      notice(
        "Drag a box around anything",
        h("p.dim", {}, "Every shot that shows it appears here. You can also drop or paste a picture."),
      ),
      idleFor && [h("h3", {}, "Key objects of this video"), keyObjects(idleFor)],
    ),
  );
}

function draw() {
  [cards, lists, idleFor] = [new Map(), [], undefined];
  if (!route.query) return drawIdle();
  const focused = panel.contains(document.activeElement) && document.activeElement.ariaLabel;
  fill(panel, heading(), h(".scroll", {}, body()), feedback);
  [...panel.querySelectorAll("select")].find((select) => select.ariaLabel === focused)?.focus();
  drawMarks();
  drawCurrent(true);
}

on("search", draw);
on("player", drawIdle);
on("marks stale", () => route.query && drawMarks());
on("selects", () => cards.forEach(refreshCard));
on("time", drawCurrent);
