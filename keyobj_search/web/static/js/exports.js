// The export dialog.
import { download } from "./api.js";
import { $, fill, h, onSubmit, toast } from "./dom.js";
import { kept, library } from "./library.js";
import { count } from "./words.js";

const dialog = $("#export-dialog");
let chosen;

export function exportHits(hits, title) {
  if (!hits.length) return toast("Nothing to export yet. Mark a doubtful hit as right, or search again.");
  chosen = { hits, title };
  $("#export-title").textContent = `Export ${count(hits.length, "event")}`;
  const option = ([value, label]) =>
    h("option", { value, selected: value === kept.get("format", "xml") }, label);
  fill(dialog.querySelector("[name=format]"), Object.entries(library.formats).map(option));
  dialog.showModal();
}

onSubmit(dialog, async ({ format, extent, handles }) => {
  kept.set("format", format.value);
  const body = {
    ...chosen,
    format: format.value,
    whole_shot: extent.value === "shot",
    handles: +handles.value,
  };
  await download("export", body, chosen.title || "hits");
  dialog.close();
});
