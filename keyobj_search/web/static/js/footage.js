// Adding footage, and watching it index.
import { get, post, request, url } from "./api.js";
import { $, fill, h, onSubmit, toast } from "./dom.js";
import { icon } from "./icons.js";
import { refreshLibrary } from "./library.js";
import { baseName, count, length } from "./words.js";

const POLL_MS = 700;
const dialog = $("#footage-dialog");
const input = dialog.querySelector("input");
export let job = { state: "idle" };

async function browse(path, adopt = true) {
  const typed = input.value;
  const listing = await get("folders", { path });
  if (input.value !== typed) return;
  if (adopt) input.value = listing.path;
  const entry = (name, target, shape) =>
    h(
      "li",
      {},
      h(
        "button.quiet",
        { type: "button", onclick: () => browse(target) },
        icon(shape),
        h("span.clip", {}, name),
      ),
    );
  fill(
    $("#folders"),
    listing.parent && entry("Up one level", listing.parent, "up"),
    listing.folders.map((folder) => entry(baseName(folder), folder, "folder")),
  );
}

export function addFootage() {
  dialog.showModal();
  return browse(input.value || null, !input.value);
}

function outcome() {
  if (job.error) return job.error;
  if (job.state === "stopped") return "Stopped. Index the same folder again to go on from there.";
  const known = job.known ? `, ${job.known} indexed already` : "";
  return `Added ${count(job.added, "video")}${known}${job.failed.length ? `, ${job.failed.length} skipped` : ""}.`;
}

function draw() {
  const running = job.state === "running";
  const share = job.total ? job.done / job.total : null;
  const left = job.left == null ? "" : `, about ${length(Math.ceil(job.left))} left`;
  const bar = () => h("progress", { value: share, "aria-label": "Indexing" });
  const doing = share === null ? "Getting ready…" : `Indexing ${Math.floor(share * 100)}%`;
  $("#job").hidden = $("#stop-job").hidden = !running;
  dialog.querySelector(".primary").disabled = running;
  fill($("#job"), bar(), doing);
  fill(
    $("#job-report"),
    running && [bar(), h("p.clip", {}, doing, left, job.video && ` · ${baseName(job.video)}`)],
    !running && job.state !== "idle" && h(job.error ? "p.failed" : "p", {}, outcome()),
    job.failed.map((reason) => h("p.failed", {}, reason)),
  );
}

export async function watchJob(started) {
  job = started ?? (await get("index"));
  draw();
  if (job.state !== "running") return started && refreshLibrary();
  while (job.state === "running") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const before = job;
    job = await get("index");
    if (job.video !== before.video || job.state !== "running") await refreshLibrary();
    draw();
  }
  if (!dialog.open) toast(outcome(), Boolean(job.error || job.failed.length));
}

onSubmit(dialog, async () => void watchJob(await post("index", { path: input.value })));
input.oninput = () => browse(input.value, false);
$("#add-footage").onclick = $("#job").onclick = addFootage;
$("#stop-job").onclick = () => request(url("index"), { method: "DELETE" });
