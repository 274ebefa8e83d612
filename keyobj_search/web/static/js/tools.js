// The pointer on the picture: dragging a box, clicking a link, and correcting the object with a brush.
import { $, over, svg } from "./dom.js";
import { on } from "./events.js";
import { followLit, hover } from "./links.js";
import { addExemplar } from "./marks.js";
import { pause, player } from "./player.js";
import { finding, go, route } from "./route.js";
import { requery } from "./search.js";
import { exemplarHere, pixelAt, shown, size } from "./stage.js";

const DRAG_PX = 6;
const HINTS = {
  playing: "Pause, or just drag a box around something to find it.",
  paused: "Drag a box around something, or point at an object and click it.",
  picture: "Drag a box around the object in this picture.",
  exemplar: "The outlined part is taken as the object. Correct it with Only, Add or Erase.",
  only: "Paint or click the object. All else in the box is left out.",
  add: "Paint or click what is missing from the object.",
  erase: "Paint or click what is not the object.",
};
const stage = $("#stage");
let tool = "box";
let gesture = null;

export function chooseTool(name) {
  const exemplar = route.query?.exemplar;
  if (name !== "box" && !exemplar) return;
  if (name !== "box" && !exemplarHere()) go({ ...finding(exemplar), query: route.query });
  tool = name;
  draw();
}

function draw() {
  const here = exemplarHere();
  if (!here) tool = "box";
  for (const button of $("#tools").children) {
    button.ariaPressed = button.dataset.tool === tool;
    button.disabled = button.dataset.tool !== "box" && !route.query?.exemplar;
  }
  const state = player.playing
    ? "playing"
    : route.picture && !here?.box
      ? "picture"
      : here
        ? "exemplar"
        : "paused";
  $("#hint").textContent = HINTS[tool] ?? HINTS[state];
  $("#brush-size").hidden = tool === "box";
  $("#unpaint").hidden = !here?.strokes;
  stage.dataset.tool = tool;
}

const bounds = ([[xa, ya], [xb, yb]]) => [
  Math.min(xa, xb),
  Math.min(ya, yb),
  Math.max(xa, xb),
  Math.max(ya, yb),
];

function paint({ points, radius }) {
  const exemplar = exemplarHere();
  requery({
    exemplar: { ...exemplar, strokes: [...(exemplar.strokes ?? []), { kind: tool, radius, points }] },
  });
}

function finishBox({ points }, adding) {
  const box = bounds(points);
  if (box[2] - box[0] < 2 || box[3] - box[1] < 2) return;
  const exemplar = { ...shown(), box };
  if (adding && route.query && exemplar.video) addExemplar(exemplar);
  else go(finding(exemplar));
}

export function cancelGesture() {
  gesture = null;
  $("#band").hidden = true;
  $("#ink").replaceChildren();
}

stage.onpointerdown = (event) => {
  if (event.button) return;
  const radius = Math.max(1, Math.round(($("#brush-size input").value * size[0]) / stage.clientWidth));
  gesture = { from: event, points: [pixelAt(event)], radius, dragged: false, wasPlaying: player.playing };
  pause();
  if (tool === "box" && event.pointerType !== "mouse") hover(pixelAt(event));
  stage.setPointerCapture(event.pointerId);
};

stage.onpointermove = (event) => {
  const point = pixelAt(event);
  if (!gesture) return hover(tool === "box" ? point : null);
  const { from, points, radius } = gesture;
  gesture.dragged ||= Math.hypot(event.clientX - from.clientX, event.clientY - from.clientY) > DRAG_PX;
  if (!gesture.dragged) return;
  hover(null);
  if (tool === "box") {
    points[1] = point;
    Object.assign($("#band").style, over(bounds(points), size));
    $("#band").hidden = false;
  } else if (Math.hypot(point[0] - points.at(-1)[0], point[1] - points.at(-1)[1]) >= radius / 2) {
    points.push(point);
    $("#ink").replaceChildren(svg("polyline", { points: points.join(" "), "stroke-width": 2 * radius }));
  }
};

stage.onpointerup = (event) => {
  const done = gesture;
  cancelGesture();
  if (!done) return;
  if (tool !== "box") paint(done);
  else if (done.dragged) finishBox(done, event.shiftKey);
  else if (!done.wasPlaying) followLit();
};

stage.onpointercancel = cancelGesture;
stage.onpointerleave = () => hover(null);
for (const button of $("#tools").children) button.onclick = () => chooseTool(button.dataset.tool);
$("#unpaint").onclick = () => requery({ exemplar: { ...route.query.exemplar, strokes: undefined } });
on("route player", draw);
