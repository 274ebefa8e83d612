// Runs the query in the address, and steps through its hits.
import { post } from "./api.js";
import { emit, on } from "./events.js";
import { library, videoOf } from "./library.js";
import { player, seek } from "./player.js";
import { go, route } from "./route.js";

const REMEMBERED = 20;
const answers = new Map(); // Makes back and forward instant.
let asked, controller, jump, chosen;

/** `hits` has the confirmed ones first. */
export const search = { state: "idle", hits: [], answer: null, error: null, stale: false };

/** A query as the server takes it. */
export const subject = ({ exemplar, saved, right = [], wrong = [] }) => ({
  saved,
  exemplars: exemplar ? [exemplar, ...right] : right,
  negatives: wrong,
});

export const holds = (hit, video, time) =>
  hit.video_id === video && hit.start <= time + 0.002 && time + 0.002 < hit.end;
export const currentHit = () => search.hits.find((hit) => holds(hit, player.video?.id, player.time));

/** The same, unless it is a doubtful hit that the playhead has merely wandered into. */
export function shownHit() {
  const hit = currentHit();
  return hit?.confirmed || hit === chosen ? hit : undefined;
}

/** Change the query, and stay on this frame. */
export const requery = (changes) => go({ ...route, t: player.time, query: { ...route.query, ...changes } });

export function showHit(hit, { play = false, replace = false } = {}) {
  chosen = hit;
  go({ video: hit.video_id, t: hit.time, query: route.query, panel: route.panel }, { replace });
  seek(hit.time, play, hit.end);
}

/** What next and previous go through: the confirmed hits, unless a doubtful one has been chosen. */
export function peers() {
  const confirmed = search.hits.some((hit) => hit.confirmed) && shownHit()?.confirmed !== false;
  return search.hits.filter((hit) => hit.confirmed === confirmed);
}

export function stepHit(direction) {
  const hits = peers();
  const at = hits.indexOf(currentHit());
  if (hits.length) showHit(hits.at(at < 0 ? Math.min(direction, 0) : (at + direction) % hits.length));
}

/** Search for an object of this frame, then go to its best other appearance. */
export function followLink(exemplar) {
  jump = JSON.stringify({ exemplar });
  go({ video: route.video, t: player.time, query: { exemplar } });
}

function set(state, answer = null, error = null) {
  const hits = (answer?.hits ?? []).filter((hit) => videoOf(hit.video_id));
  Object.assign(search, {
    state,
    answer,
    error,
    stale: false,
    hits: hits.toSorted((a, b) => b.confirmed - a.confirmed),
  });
  emit("search");
}

export async function runSearch(again = false) {
  const { query } = route;
  const key = JSON.stringify(query);
  if (key !== asked || again) {
    asked = key;
    controller?.abort();
    if (!query) return set("idle");
    const { signal } = (controller = new AbortController());
    if (!answers.has(key)) {
      set("running");
      const body = {
        ...subject(query),
        level: query.level,
        sort: query.sort,
        videos: query.only && [query.only],
        doubtful: true,
        top: null,
      };
      try {
        answers.set(key, await post("search", body, signal));
      } catch (error) {
        return signal.aborted || set("failed", null, error.message);
      }
      if (answers.size > REMEMBERED) answers.delete(answers.keys().next().value);
    }
    set("done", answers.get(key));
  }
  if (search.state !== "done") return;
  const other = jump === key && search.hits.find((hit) => hit.confirmed && !hit.query_shot);
  jump = null;
  if (other) showHit(other);
  else if (!route.video && !route.picture && search.hits.length) showHit(search.hits[0], { replace: true });
}

let contents;
on("route", runSearch);
on("library", () => {
  const [before, now] = [contents, (contents = library.videos.map((video) => video.id).join())];
  answers.clear();
  if (before === undefined || before === now || !route.query) return;
  // Hits that someone is working through must not be swept away each time that a video is added.
  const usable =
    search.hits.some((hit) => hit.confirmed) && search.hits.every((hit) => videoOf(hit.video_id));
  if (!usable) return runSearch(true);
  search.stale = true;
  emit("stale");
});
export const forgetAnswers = () => answers.clear();
