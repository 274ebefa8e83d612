// What the library holds.
import { get } from "./api.js";
import { emit } from "./events.js";

export let library = { videos: [], pending: [], saved: [], formats: {} };
let videos = new Map();
const answers = new Map();

export const videoOf = (id) => videos.get(id);

export async function refreshLibrary() {
  const fresh = await get("library");
  if (JSON.stringify(fresh) === JSON.stringify(library)) return;
  library = fresh;
  videos = new Map(library.videos.map((video) => [video.id, video]));
  emit("library");
}

/** An id is the digest of its content, so what is said of it holds for good. */
function lasting(path) {
  if (!answers.has(path))
    answers.set(
      path,
      get(path).catch((error) => (answers.delete(path), Promise.reject(error))),
    );
  return answers.get(path);
}

export const scenesOf = (id) => lasting(`videos/${id}/structure`);
export const shotsOf = async (id) => (await scenesOf(id)).flatMap((scene) => scene.parts);
export const summaryOf = (id) => lasting(`videos/${id}/summary`);
export const pictureOf = (id) => lasting(`pictures/${id}`);

/** What this browser keeps for this library. */
export const kept = {
  get: (name, otherwise) => JSON.parse(localStorage.getItem(`${name} ${library.folder}`)) ?? otherwise,
  set: (name, value) => localStorage.setItem(`${name} ${library.folder}`, JSON.stringify(value)),
};
