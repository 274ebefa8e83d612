// The controls under the picture, and the link between the playhead and the address.
import { $, fill } from "./dom.js";
import { on } from "./events.js";
import { icon } from "./icons.js";
import { shotsOf, videoOf } from "./library.js";
import { open, player, seek, toggle, toggleSound } from "./player.js";
import { remember, route } from "./route.js";
import { clock } from "./words.js";

let rememberTimer;

export async function stepShot(direction) {
  if (!player.video) return;
  const shots = await shotsOf(player.video.id);
  const slack = player.playing ? 0.5 : 0.002; // While playing, the shot's own start is always just behind.
  const shot =
    direction > 0
      ? shots.find(({ start }) => start > player.time + 0.002)
      : shots.findLast(({ start }) => start < player.time - slack);
  if (shot) seek(shot.start);
}

function follow() {
  const video = route.picture ? null : (videoOf(route.video) ?? null);
  const before = player.video;
  open(video);
  if (video && (before !== player.video || Math.abs(route.t - player.time) > 0.002)) seek(route.t, false);
}

function draw() {
  const { video, mode, playing, waiting, muted } = player;
  $("#motion").hidden = !video;
  $("#stage").classList.toggle("playing", playing);
  for (const [button, shape, label] of [
    [$("#play"), playing ? "pause" : "play", playing ? "Pause" : "Play"],
    [$("#mute"), muted ? "muted" : "sound", muted ? "Unmute" : "Mute"],
  ]) {
    if (button.ariaLabel !== label) fill(button, icon(shape)).ariaLabel = label;
  }
  $("#length").textContent = video ? ` / ${clock(video.duration)}` : "";
  const badge = {
    keyframes: video?.offline && "Offline: showing keyframes",
    converted: waiting && "Converting…",
  }[mode];
  Object.assign($("#badge"), { hidden: !badge, textContent: badge || "" });
  // Browsers limit how often the address may change, and scrubbing would pass that.
  clearTimeout(rememberTimer);
  if (video && !playing) rememberTimer = setTimeout(() => remember(player.time), 150);
}

on("route", follow);
on("library", () => {
  const video = player.video && videoOf(player.video.id);
  if (!video || video.offline === player.video.offline) return;
  const { time } = player;
  open(video);
  seek(time);
});
on("player", draw);
on("time", () => ($("#clock").textContent = clock(player.time)));
$("#play").onclick = toggle;
$("#mute").onclick = toggleSound;
$("#shot-back").onclick = () => stepShot(-1);
$("#shot-on").onclick = () => stepShot(1);
