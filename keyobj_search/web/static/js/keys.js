// The keyboard. One table makes both the bindings and the help.
import { $, fill, h } from "./dom.js";
import { cycleLinks, followLit, hover } from "./links.js";
import { searchAgain, toggleMark } from "./marks.js";
import { pause, player, seek, step, toggle, toggleSound } from "./player.js";
import { objectName } from "./results.js";
import { go } from "./route.js";
import { currentHit, stepHit } from "./search.js";
import { toggleSelect, trimToPlayhead } from "./selects.js";
import { cancelGesture, chooseTool } from "./tools.js";
import { stepShot } from "./transport.js";

const withHit = (action) => () => currentHit() && action(currentHit());
const move = (direction) => (event) => (event.shiftKey ? seek(player.time + direction) : step(direction));
const showHelp = () => $("#keys-dialog").showModal();

const KEYS = [
  ["Play or pause", { " ": toggle }],
  [
    "Back 5 s, pause, play",
    { j: () => seek(player.time - 5), k: pause, l: () => player.playing || toggle() },
  ],
  ["One frame; with Shift, one second", { ArrowLeft: move(-1), ArrowRight: move(1) }],
  ["Previous or next shot", { ArrowUp: () => stepShot(-1), ArrowDown: () => stepShot(1) }],
  [
    "Light up this frame's objects in turn, and follow one",
    { "[": () => cycleLinks(-1), "]": () => cycleLinks(1), f: followLit },
  ],
  ["Previous or next appearance", { p: () => stepHit(-1), n: () => stepHit(1) }],
  [
    "Mark it right or wrong",
    { y: withHit((hit) => toggleMark(hit, "right")), x: withHit((hit) => toggleMark(hit, "wrong")) },
  ],
  ["Search again with the marks", { r: searchAgain }],
  ["Add it to the selects", { s: withHit((hit) => toggleSelect(hit, objectName())) }],
  [
    "Set the select's in or out point",
    { i: () => trimToPlayhead("enters"), o: () => trimToPlayhead("leaves") },
  ],
  [
    "Box, Only, Add, Erase",
    Object.fromEntries(["box", "only", "add", "erase"].map((tool, n) => [n + 1, () => chooseTool(tool)])),
  ],
  ["Cancel a drag, or put the brush away", { Escape: () => (cancelGesture(), hover(null), chooseTool("box")) }],
  ["Mute", { m: toggleSound }],
  ["All videos", { h: () => go({}) }],
  ["These keys", { "?": showHelp }],
];
const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const actions = Object.assign({}, ...KEYS.map(([, keys]) => keys));
let tabbing = false;

addEventListener("pointerdown", () => (tabbing = false));
addEventListener("keydown", (event) => {
  const { key, target } = event;
  tabbing ||= key === "Tab";
  const action = actions[key.length === 1 ? key.toLowerCase() : key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  if (target.matches("input:not([type=checkbox]), select") || ($("#work").hidden && key !== "?")) return;
  // Space presses a button that was reached by Tab, but not one that was merely clicked last.
  if (key === " " && tabbing && target.matches("button, input, summary")) return;
  if (key === " ") target.blur();
  event.preventDefault();
  action(event);
});

fill(
  $("#keys-dialog dl"),
  KEYS.map(([text, keys]) => [
    h(
      "dt",
      {},
      Object.keys(keys).map((key) => h("kbd", {}, NAMES[key] ?? key.toUpperCase())),
    ),
    h("dd", {}, text),
  ]),
  h("dt", {}, h("kbd", {}, "Shift"), "drag"),
  h("dd", {}, "Add another view of the object to the search"),
);
$("#help").onclick = showHelp;
