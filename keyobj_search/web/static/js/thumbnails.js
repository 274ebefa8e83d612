// Small pictures of frames and of objects.
import { url } from "./api.js";
import { h, over, percent, whenSeen } from "./dom.js";
import { videoOf } from "./library.js";

export const thumbnailUrl = (id, t) => url(`videos/${id}/thumbnail`, { t });

/** A keyframe with boxes on it, fitted into a 16:9 frame. */
export function thumbnail(video, time, boxes = []) {
  const [width, height] = video.size;
  const fit = width / height > 16 / 9 ? { width: "100%" } : { height: "100%" };
  const picture = h("img", {
    src: thumbnailUrl(video.id, time),
    alt: "",
    loading: "lazy",
    draggable: "false",
  });
  const marks = boxes.map((box) => h("i.box", { style: over(box, video.size) }));
  return h("span.thumb", {}, h("span", { style: { aspectRatio: width / height, ...fit } }, picture, marks));
}

// Decoding frames is slow, and a browser opens six connections: two lanes leave room for searches.
const lanes = [Promise.resolve(), Promise.resolve()];
function sharpen(tile, address) {
  const load = async () => {
    if (!tile.offsetParent) return void whenSeen(tile, () => sharpen(tile, address)); // The user has moved on.
    const sharp = h("img.sharp", { src: address, alt: "" });
    await sharp.decode().then(
      () => tile.append(sharp),
      () => {},
    );
  };
  lanes.push(lanes.shift().then(load));
}

/** An exemplar's box alone: at once from the stored keyframe, then sharp from the video. */
export function cutout({ video: id, time, picture, box }) {
  if (picture)
    return h(
      "span.cutout",
      {},
      h("img.sharp", { src: url(`pictures/${picture}/preview`, { box, side: 320 }), alt: "" }),
    );
  const video = videoOf(id);
  if (!video) return h("span.cutout");
  const [x0, y0, x1, y1] = box ?? [0, 0, ...video.size];
  const [width, height] = [x1 - x0, y1 - y0];
  const style = {
    left: percent(-x0 / width),
    top: percent(-y0 / height),
    width: percent(video.size[0] / width),
    height: percent(video.size[1] / height),
  };
  const rough = h("img", { src: thumbnailUrl(id, time), alt: "", loading: "lazy", style });
  const tile = h("span.cutout", {}, h("span", {}, rough));
  tile.style.setProperty("--shape", width / height);
  return video.offline
    ? tile
    : whenSeen(tile, () => sharpen(tile, url(`videos/${id}/frame`, { t: time, box, side: 320 })));
}
