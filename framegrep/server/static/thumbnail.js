// Pictures of hits. Each costs the server a decode, so only those in view are fetched, a few at a time.

import { apiUrl, request } from "./api.js";
import { html, icon, outline, svg } from "./dom.js";

const AT_ONCE = 2;
const SETTLE_MS = 200; // results that are typed over within this time cost nothing
const RETRY_MS = 3000;
const KEPT = 400;
const SLACK = 24; // pixels by which the box of words at the frame's edge may overhang it
const SHAPE = 2; // width over height, as in the style sheet

const pictures = new Map();
const hits = new WeakMap();
const inView = new Set();
let [loading, timer] = [0, 0];

const keyOf = (hit) => `${hit.sighting} ${hit.time}`;

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) inView.add(target);
      else inView.delete(target);
    }
    clearTimeout(timer);
    timer = setTimeout(loadMore, SETTLE_MS);
  },
  { rootMargin: "150px" },
);

function loadMore() {
  for (const holder of inView) {
    if (loading >= AT_ONCE) return;
    inView.delete(holder);
    observer.unobserve(holder);
    if (holder.isConnected) load(holder, hits.get(holder));
  }
}

async function load(holder, hit) {
  loading += 1;
  try {
    if (!pictures.has(keyOf(hit))) {
      const response = await request(apiUrl("thumbnail", { sighting: hit.sighting }));
      const crop = response.headers.get("X-Crop").split(",").map(Number);
      keep(keyOf(hit), { crop, url: URL.createObjectURL(await response.blob()) });
    }
    holder.removeAttribute("title");
    draw(holder, hit);
  } catch (error) {
    if (error.status === 0) setTimeout(() => holder.isConnected && observer.observe(holder), RETRY_MS); // unreachable
    holder.title = error.message;
    holder.replaceChildren(icon("image"), html("span", {}, "No picture"));
  } finally {
    loading -= 1;
    loadMore();
  }
}

function keep(key, picture) {
  pictures.set(key, picture);
  if (pictures.size > KEPT) {
    const [[oldest, { url }]] = pictures;
    URL.revokeObjectURL(url);
    pictures.delete(oldest);
  }
}

/** The largest part of the crop that fills the card, around the words. It is widened if they would not fit. */
function viewOf([left, top, right, bottom], [x0, y0, x1, y1]) {
  const filling = Math.min(right - left, (bottom - top) * SHAPE);
  const width = Math.max(filling, (x1 - x0) * 1.12, (y1 - y0) * 1.2 * SHAPE);
  const place = (middle, length, low, high) =>
    length > high - low ? (low + high - length) / 2 : Math.min(Math.max(middle - length / 2, low), high - length);
  const height = width / SHAPE;
  return [place((x0 + x1) / 2, width, left, right), place((y0 + y1) / 2, height, top, bottom), width, height];
}

function draw(holder, hit) {
  const { crop, url } = pictures.get(keyOf(hit));
  const [x, y, right, bottom] = crop;
  const image = svg("image", { href: url, x, y, width: right - x, height: bottom - y, preserveAspectRatio: "none" });
  // A camera's picture may have been replaced by a clearer one since an alert, with the words elsewhere.
  const [x0, y0, x1, y1] = hit.box;
  const inside = x <= x0 + SLACK && y <= y0 + SLACK && x1 - SLACK <= right && y1 - SLACK <= bottom;
  const viewBox = viewOf(crop, inside ? hit.box : crop).join(" ");
  holder.replaceChildren(svg("svg", { class: "picture", viewBox }, image, inside && outline(hit.quad)));
}

export function thumbnail(hit) {
  const holder = html("div", { class: "thumbnail", "aria-hidden": "true" });
  if (pictures.has(keyOf(hit))) draw(holder, hit);
  else {
    hits.set(holder, hit);
    observer.observe(holder);
  }
  return holder;
}
