// Starts the page, and chooses between the first page and the viewer.
import "./transport.js"; // First, so that the player has followed the address when the others hear of it.
import "./drop.js";
import "./home.js";
import "./keys.js";
import "./tree.js";
import { Refusal } from "./api.js";
import { $, fill, h, notice, toast } from "./dom.js";
import { emit, on } from "./events.js";
import { watchJob } from "./footage.js";
import { library, refreshLibrary, videoOf } from "./library.js";
import { route } from "./route.js";
import { baseName, count, length } from "./words.js";

function draw() {
  const video = videoOf(route.video);
  const working = Boolean(video || route.picture || route.query || route.panel);
  const selects = route.panel === "selects";
  const total = length(library.videos.reduce((sum, { duration }) => sum + duration, 0));
  const place = route.picture ? "Your picture" : video?.name;
  $("#home").hidden = working;
  $("#work").hidden = !working;
  $("#results").hidden = $("#tab-selects").ariaPressed = selects;
  $("#selects").hidden = $("#tab-results").ariaPressed = !selects;
  $("#place").textContent =
    place ?? `${baseName(library.folder)} · ${count(library.videos.length, "video")} · ${total}`;
  document.title = [route.query?.saved, place, "keyobj"].filter(Boolean).join(" · ");
}

const root = document.documentElement;
root.style.colorScheme = localStorage.getItem("theme") ?? "";
$("#theme").onclick = () => {
  const dark = root.style.colorScheme
    ? root.style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.style.colorScheme = dark ? "light" : "dark"));
};

for (const button of document.querySelectorAll("[data-close]"))
  button.onclick = () => button.closest("dialog").close();

addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message, true);
  if (event.reason instanceof Refusal) event.preventDefault();
});

on("route library", draw);
on(
  "route",
  () => route.video && !videoOf(route.video) && toast("That video is not in this library any more.", true),
);

try {
  await refreshLibrary();
  emit("route");
  emit("search");
  addEventListener("focus", refreshLibrary); // The command line may have changed it, or a drive come back.
  watchJob();
} catch (error) {
  fill(
    $("#home"),
    notice(
      "The library cannot be opened",
      h("p", {}, error.message),
      h("button", { onclick: () => location.reload() }, "Try again"),
    ),
  );
}
