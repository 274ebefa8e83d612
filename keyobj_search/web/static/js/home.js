// The first page: saved objects, and each video by its key objects.
import { request, url } from "./api.js";
import { $, fill, h, notice, paged, whenSeen } from "./dom.js";
import { on } from "./events.js";
import { addFootage } from "./footage.js";
import { icon, iconButton } from "./icons.js";
import { library, refreshLibrary, summaryOf } from "./library.js";
import { finding, href } from "./route.js";
import { cutout, thumbnail } from "./thumbnails.js";
import { clock, count, length } from "./words.js";

const FILTER_FROM = 6;
const rows = new Map(); // Kept, so that the page does not flicker while videos are being added.
const list = h(".videos");
const filter = h("input", {
  type: "search",
  placeholder: "Filter by name or folder",
  "aria-label": "Filter videos",
  oninput: drawVideos,
});

/** Links that find each of a video's key objects everywhere. */
export function keyObjects(video) {
  const tiles = h(
    ".objects",
    {},
    Array.from({ length: 8 }, () => h("span.blank")),
  );
  const tile = ({ time, box }) => {
    const exemplar = { video: video.id, time, box };
    const link = h(
      "a.object",
      { href: href(finding(exemplar)), title: `Find this object, seen at ${clock(time)}` },
      cutout(exemplar),
    );
    link.style.setProperty("--shape", Math.max(0.6, Math.min(1.8, (box[2] - box[0]) / (box[3] - box[1]))));
    return link;
  };
  return whenSeen(tiles, () =>
    summaryOf(video.id).then(
      (objects) =>
        fill(
          tiles,
          objects.length ? objects.map(tile) : h("p.dim", {}, "No object stands out in this video."),
        ),
      (error) => fill(tiles, h("p.dim", {}, error.message)),
    ),
  );
}

function videoRow(video) {
  const facts = [length(video.duration), video.size.join("×"), `${+video.fps.toFixed(3)} fps`, video.codec];
  const unread = video.gaps.map((gap) => gap.map(clock).join(" to ")).join(", ");
  return h(
    "article.video",
    {},
    h(
      "a.poster",
      { href: href({ video: video.id }), title: video.path },
      thumbnail(video, video.duration * 0.4),
      h("h3.clip", {}, video.name),
      h("span.dim", {}, facts.join(" · ")),
      video.offline && h("span.tag.warn", {}, "Offline: keyframes only"),
      unread !== "" && h("span.tag.warn", { title: unread }, count(video.gaps.length, "unreadable span")),
    ),
    keyObjects(video),
  );
}

function savedChip(name) {
  const forget = async () => {
    if (!confirm(`Delete the saved object “${name}”?`)) return;
    await request(url("saved", { name }), { method: "DELETE" });
    await refreshLibrary();
  };
  return h(
    "span.chip",
    {},
    h(
      "a",
      { href: href({ query: { saved: name } }) },
      h("img", { src: url("saved/preview", { name }), alt: "", loading: "lazy" }),
      h("span.clip", {}, name),
    ),
    iconButton("wrong", `Delete ${name}`, forget),
  );
}

function drawVideos() {
  const shown = library.videos.filter((video) =>
    video.path.toLowerCase().includes(filter.value.toLowerCase()),
  );
  const row = (video) => {
    const key = JSON.stringify(video);
    return rows.get(key) ?? rows.set(key, videoRow(video)).get(key);
  };
  const before = list.querySelectorAll(".video").length;
  const page = paged(h(""), shown, row, 12);
  page.reach(before - 1);
  fill(list, shown.length ? page : h("p.state", {}, "No video has that in its path."));
}

function draw() {
  const { videos, saved, pending } = library;
  if (!videos.length) {
    return fill(
      $("#home"),
      notice(
        "No footage yet",
        h("p", {}, "Add a folder of videos. keyobj indexes them where they are, and changes none of them."),
        h("button.primary", { onclick: addFootage }, icon("plus"), "Choose a folder"),
      ),
    );
  }
  const [top, typing] = [$("#home").scrollTop, document.activeElement === filter];
  drawVideos();
  fill(
    $("#home"),
    saved.length > 0 && [
      h("header", {}, h("h2", {}, "Saved objects")),
      h(".chips", {}, saved.map(savedChip)),
    ],
    h(
      "header",
      {},
      h("h2", {}, "Videos"),
      h("span.dim", {}, "Click an object to find it everywhere, or open a video and drag a box."),
      videos.length >= FILTER_FROM && filter,
    ),
    list,
    pending.length > 0 &&
      h("p.dim", { title: pending.join("\n") }, `${count(pending.length, "video")} not indexed yet.`),
  );
  $("#home").scrollTop = top;
  if (typing) filter.focus();
}

on("library", draw);
