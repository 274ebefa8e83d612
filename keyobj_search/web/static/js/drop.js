// Pictures that are dropped, pasted or picked, and pasted links from the command line.
import { post, Refusal } from "./api.js";
import { $, toast } from "./dom.js";
import { library } from "./library.js";
import { finding, go } from "./route.js";

async function searchPicture(file) {
  if (!file) return;
  if (file.type.startsWith("video/"))
    throw new Refusal("That is a video. Use Add footage to index it where it lies.");
  if (file.size > library.upload_limit)
    throw new Refusal(`That file is over ${library.upload_limit / 2 ** 20} MB. Use a smaller picture.`);
  const { id } = await post("pictures", file);
  go(finding({ picture: id }));
}

/** A link that `keyobj query` printed. Here it shows its box, and plays whatever the format. */
function openLink(text) {
  const [file, fragment] = text.trim().split("#");
  if (!file.startsWith("file:")) return;
  const video = library.videos.find(({ uri }) => uri === file);
  if (!video) return toast("That link is to a video that is not in this library.", true);
  const fields = new URLSearchParams(fragment);
  const [x, y, width, height] = (fields.get("xywh") ?? "").split(",").map(Number);
  go({ video: video.id, t: parseFloat(fields.get("t")), box: height && [x, y, x + width, y + height] });
}

addEventListener("paste", ({ clipboardData, target }) => {
  if (clipboardData.files.length) searchPicture(clipboardData.files[0]);
  else if (!target.closest?.("input")) openLink(clipboardData.getData("text"));
});
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("#drop").hidden = false;
});
addEventListener("dragleave", (event) => event.relatedTarget || ($("#drop").hidden = true));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  $("#drop").hidden = true;
  searchPicture(event.dataTransfer.files[0]);
});
$("#pick-picture").onclick = () => $("#picture-file").click();
$("#picture-file").onchange = ({ target }) =>
  searchPicture(target.files[0]).finally(() => (target.value = ""));
