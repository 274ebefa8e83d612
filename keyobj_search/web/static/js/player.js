// One playhead over three ways of playing:
//   direct      the browser plays the file itself
//   converted   the server converts it, a shot at a time; while paused it sends single frames
//   keyframes   the file is offline or a folder of pictures, and its stored keyframes pass in real time
import { url } from "./api.js";
import { $, toast } from "./dom.js";
import { emit } from "./events.js";
import { shotsOf } from "./library.js";
import { thumbnailUrl } from "./thumbnails.js";

const PIECE_S = 8; // A long take is converted in pieces, so that it starts soon.
const INTO_FRAME_S = 0.001; // Seeking to a frame's very start can show the one before.
const element = $("#stage video");
const still = $("#still");
const unplayable = new Set();
let piece = null; // The span of the video that `element` holds.
let turn = 0; // Rises with each command, so that a slow one gives way to the next.
let ticked, frameRequest, stillTimer;

export const player = { video: null, mode: null, time: 0, playing: false, waiting: false, until: Infinity };

function set(changes) {
  Object.assign(player, changes);
  emit("player");
}

function modeOf(video) {
  const refused =
    video.playback === "direct" && (unplayable.has(video.id) || !element.canPlayType(video.media_type));
  return refused ? "converted" : video.playback;
}

export function open(video) {
  if (video?.id === player.video?.id && (!video || modeOf(video) === player.mode)) return;
  turn++;
  piece = null;
  clearTimeout(stillTimer);
  element.removeAttribute("src");
  element.load();
  still.removeAttribute("src");
  set({ video, mode: video && modeOf(video), time: 0, playing: false, waiting: false });
}

function showStill() {
  const { video, time, mode, playing } = player;
  const mine = turn;
  still.hidden = false;
  still.src = thumbnailUrl(video.id, time);
  clearTimeout(stillTimer);
  if (mode === "direct" || video.offline || playing) return;
  stillTimer = setTimeout(async () => {
    const exact = Object.assign(new Image(), { src: url(`videos/${video.id}/frame`, { t: time }) });
    await exact.decode().then(
      () => mine === turn && (still.src = exact.src),
      () => {},
    );
  }, 80);
}

async function pieceAt(video, time) {
  if (player.mode === "direct")
    return { start: -video.origin, end: Infinity, src: url(`videos/${video.id}/file`) };
  const shot = (await shotsOf(video.id)).findLast((shot) => shot.start <= time + INTO_FRAME_S);
  const frames = Math.max(1, Math.round((shot.end - shot.start) * video.fps));
  const step = Math.ceil(frames / Math.ceil(frames / video.fps / PIECE_S)) / video.fps;
  const start = shot.start + Math.floor((time + INTO_FRAME_S - shot.start) / step) * step;
  const end = shot.end - start - step < 0.5 / video.fps ? shot.end : start + step;
  return { start, end, src: url(`videos/${video.id}/clip`, { start, end }) };
}

/** Bring the screen to `player.time`, and set it going if it should be. */
async function settle() {
  const mine = ++turn;
  const { video, time, mode, playing } = player;
  const held = piece && piece.start <= time + INTO_FRAME_S && time + INTO_FRAME_S < piece.end;
  if (!playing || !held) element.pause();
  if (!held) {
    piece = null;
    if (!playing || !element.ended) showStill();
    if (mode === "keyframes" || (mode === "converted" && !playing)) return set({ waiting: false });
    set({ waiting: true });
    const wanted = await pieceAt(video, time);
    if (mine !== turn) return;
    piece = wanted;
    element.src = piece.src;
  }
  element.currentTime = Math.max(0, time - piece.start) + INTO_FRAME_S;
  if (playing) element.play().catch((error) => error.name === "NotAllowedError" && pause());
}

function tick(now) {
  cancelAnimationFrame(frameRequest);
  if (!player.playing) return;
  const { mode, time, video } = player;
  if (mode === "keyframes") {
    player.time += Math.max(0, now - ticked) / 1000;
    if (Math.floor(player.time * 4) !== Math.floor(time * 4)) showStill();
  } else if (piece && !player.waiting && !element.seeking) player.time = piece.start + element.currentTime;
  ticked = now;
  emit("time");
  const last = Math.min(player.until, video.duration) - 1 / video.fps;
  if (player.time >= last) return seek(last, false);
  frameRequest = requestAnimationFrame(tick);
}

export function seek(time, playing = player.playing, until = Infinity) {
  const { video } = player;
  if (!video) return;
  set({ time: Math.max(0, Math.min(time, video.duration - 1 / video.fps)), playing, until });
  emit("time");
  cancelAnimationFrame(frameRequest);
  ticked = performance.now();
  if (playing) frameRequest = requestAnimationFrame(tick);
  return settle();
}

export const frameAt = (time) => Math.floor((time + INTO_FRAME_S) * player.video.fps);
export const pause = () => player.playing && seek(player.time, false);
export const step = (frames) =>
  player.video && seek((frameAt(player.time) + frames) / player.video.fps, false);

export function toggle() {
  const { video, time, playing } = player;
  if (video) return seek(!playing && time > video.duration - 2 / video.fps ? 0 : time, !playing);
}

export function toggleSound() {
  element.muted = !element.muted;
  set({ muted: element.muted });
}

function giveUp() {
  const { video, mode, time, playing } = player;
  piece = null;
  if (mode === "direct") {
    unplayable.add(video.id);
    open(video);
    return seek(time, playing);
  }
  toast(`This part of ${video.name} cannot be played. Is the file still there, and whole?`, true);
  return seek(time, false);
}

element.onerror = giveUp;
element.onloadedmetadata = () => element.videoWidth || giveUp(); // A browser may play the sound alone.
element.ontimeupdate = () => document.hidden && tick(performance.now()); // A hidden tab gets no frames.
element.onwaiting = () => set({ waiting: true });
element.onseeked = element.oncanplay = () => {
  if (!piece || element.seeking || element.readyState < element.HAVE_CURRENT_DATA) return;
  still.hidden = true;
  set({ waiting: false });
};
element.onplaying = async () => {
  set({ waiting: false });
  if (!piece || piece.end >= player.video.duration) return;
  const next = await pieceAt(player.video, piece.end);
  await fetch(next.src, { headers: { Range: "bytes=0-0" } }).catch(() => {}); // Has it converted in time.
};
element.onended = () => {
  if (!piece || !player.playing) return;
  const more = piece.end < player.video.duration - 0.5 / player.video.fps;
  return seek(Math.min(piece.end, player.video.duration), more, player.until);
};
