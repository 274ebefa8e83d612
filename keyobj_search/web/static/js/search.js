// Runs the query in the address, and steps through its hits.
import { post } from "./api.js";
import { emit, on } from "./events.js";
import { library, videoOf } from "./library.js";
import { player, seek } from "./player.js";
import { go, route } from "./route.js";

const REMEMBERED = 20;
const answers = new Map(); // Makes back and forward instant.
let asked, controller, jump;

/** `hits` has the confirmed ones first. */
export const search = { state: "idle", hits: [], answer: null, error: null };

/** A query as the server takes it. */
export const subject = ({ exemplar, saved, right = [], wrong = [] }) => ({
  saved,
  exemplars: exemplar ? [exemplar, ...right] : right,
  negatives: wrong,
});

export const holds = (hit, video, time) => hit.video_id === video && hit.start <= time + 0.002 && time + 0.002 < hit.end;
export const currentHit = () => search.hits.find((hit) => holds(hit, player.video?.id, player.time));

/** Change the query, and stay on this frame. */
export const requery = (changes) => go({ ...route, t: player.time, query: { ...route.query, ...changes } });

export function showHit(hit, { play = false, replace = false } = {}) {
  go({ video: hit.video_id, t: hit.time, query: route.query, panel: route.panel }, { replace });
  seek(hit.time, play, hit.end);
}

export function stepHit(direction) {
  const { hits } = search;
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
  Object.assign(search, { state, answer, error, hits: hits.toSorted((a, b) => b.confirmed - a.confirmed) });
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
      const body = { ...subject(query), level: query.level, sort: query.sort, videos: query.only && [query.only], doubtful: true, top: null };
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
  if (before !== undefined && before !== now) runSearch(true);
});
export const forgetAnswers = () => answers.clear();
