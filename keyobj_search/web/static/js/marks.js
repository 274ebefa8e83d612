// Hits marked right or wrong, kept for each object: to search again, to save, and to export as a benchmark.
import { download, post } from "./api.js";
import { $, fill, h, onSubmit, toast } from "./dom.js";
import { emit, on } from "./events.js";
import { iconButton } from "./icons.js";
import { kept, library, refreshLibrary, videoOf } from "./library.js";
import { route } from "./route.js";
import { forgetAnswers, holds, requery, runSearch, subject } from "./search.js";

let objects = {}; // For each object: {name, exemplar or saved, right, wrong}

// An object stays the same one when it is brushed.
const keyOf = ({ saved, exemplar }) =>
  JSON.stringify(saved ?? [exemplar?.video, exemplar?.time, exemplar?.picture, exemplar?.box]);

/** The marks of the object in the address. A bookmark brings its own. */
export function marks() {
  const { query = {} } = route;
  const {
    name = query.saved,
    right = query.right ?? [],
    wrong = query.wrong ?? [],
  } = objects[keyOf(query)] ?? {};
  return { name, right, wrong };
}

export function markOf(hit) {
  const all = marks();
  return ["wrong", "right"].find((verdict) =>
    all[verdict].some(({ video, time }) => holds(hit, video, time)),
  );
}

function store(changes) {
  const { exemplar, saved } = route.query;
  objects[keyOf(route.query)] = { exemplar, saved, ...marks(), ...changes };
  kept.set("marks", objects);
  emit("marks");
}

/** Mark a hit, or take that mark back. */
export function toggleMark(hit, verdict) {
  const others = (list) => list.filter(({ video, time }) => !holds(hit, video, time));
  const changes = { right: others(marks().right), wrong: others(marks().wrong) };
  if (markOf(hit) !== verdict) changes[verdict].push({ video: hit.video_id, time: hit.time, box: hit.box });
  store(changes);
}

const indexed = ({ right, wrong }) => ({
  right: right.filter(({ video }) => videoOf(video)),
  wrong: wrong.filter(({ video }) => videoOf(video)),
});

export function searchAgain() {
  if (route.query) marksAreNew() ? requery(indexed(marks())) : runSearch(true);
}

export function marksAreNew() {
  const { right = [], wrong = [] } = route.query;
  return JSON.stringify(indexed(marks())) !== JSON.stringify({ right, wrong });
}

export function addExemplar(exemplar) {
  store({ right: [...marks().right, exemplar] });
  searchAgain();
}

export function saveObject() {
  $("#save-dialog input").value = marks().name ?? "";
  $("#save-dialog").showModal();
}

onSubmit($("#save-dialog"), async (fields) => {
  const name = fields.name.value.trim();
  if (
    name !== marks().name &&
    library.saved.includes(name) &&
    !confirm(`Replace the saved object “${name}”?`)
  )
    return;
  await post("saved", { name, ...subject({ ...route.query, ...indexed(marks()) }) });
  if (name !== route.query.saved) delete objects[keyOf({ saved: name })]; // Those were of another object.
  store({ name });
  forgetAnswers();
  $("#save-dialog").close();
  toast(`Saved as “${name}”.`);
  await refreshLibrary();
});

const marked = () => Object.entries(objects).filter(([, { right, wrong }]) => right.length + wrong.length);

export function exportMarks() {
  if (route.query) store({});
  const row = ([key, object], n) => {
    const forget = ({ currentTarget }) => {
      objects[key] = { ...object, right: [], wrong: [] };
      kept.set("marks", objects);
      currentTarget.closest("li").remove();
      emit("marks");
    };
    return h(
      "li",
      { "data-key": key },
      h("input", {
        value: object.name ?? `object ${n + 1}`,
        required: true,
        maxlength: 100,
        "aria-label": "Name of the object",
      }),
      h("span.dim", {}, `${object.right.length} right, ${object.wrong.length} wrong`),
      iconButton("wrong", "Forget these marks", forget),
    );
  };
  fill($("#marked"), marked().map(row));
  $("#marks-dialog").showModal();
}

onSubmit($("#marks-dialog"), async (fields) => {
  const listed = [...$("#marked").children].map((row) => {
    const object = objects[row.dataset.key];
    return {
      name: row.querySelector("input").value,
      saved: object.saved,
      exemplar: object.exemplar,
      ...indexed(object),
    };
  });
  await download("benchmark", { objects: listed, complete: fields.complete.checked }, "benchmark");
  $("#marks-dialog").close();
});

function load() {
  objects = kept.get("marks", {});
  emit("marks");
}

on("library", load);
addEventListener("storage", load); // Another tab changed them.
