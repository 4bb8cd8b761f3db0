// The bar under the video: a slider with a mark for every hit.

import { $, setText, svg } from "./dom.js";
import { clock } from "./format.js";

const WIDTH = 1000; // of the drawing, in its own units
const LEAST_MARK = 4;
const SNAP_PIXELS = 6;
const MOST_MARKS = 1000; // beyond this, marks that fall on the same spot are drawn once

const [drawing, slider] = [$("#timeline svg"), $("#timeline input")];
let [start, end, hits, dragging] = [0, 1, [], false];

const place = (time) => (WIDTH * (Math.min(time, end) - start)) / (end - start);

export function drawTimeline(period, marked) {
  [start, end, hits] = [period[0], Math.max(period[1], period[0] + 0.001), marked];
  slider.max = end - start;
  const marks = new Map();
  hits.forEach((hit, index) => {
    const x = Math.min(place(hit.start), WIDTH - LEAST_MARK);
    // The gap keeps a hit apart from one that follows at once.
    const width = Math.max(place(hit.end ?? end) - x - 2, LEAST_MARK);
    marks.set(hits.length > MOST_MARKS ? `${Math.round(x)} ${Math.round(width)}` : index, { x, width, height: 10 });
  });
  drawing.replaceChildren(...[...marks.values()].map((mark) => svg("rect", mark)));
  const [left, right] = $("#timeline-ends").children;
  setText(left, clock(start));
  setText(right, clock(end));
}

export function moveTimeline(time) {
  if (dragging) return;
  slider.value = time - start;
  slider.ariaValueText = clock(time);
}

/** A mark may be narrower than a finger, so a press near a narrow one counts as a press on it. */
function hitNear(time) {
  const reach = (SNAP_PIXELS * (end - start)) / slider.clientWidth;
  const near = hits.filter((hit) => (hit.end ?? end) - hit.start < 2 * reach && Math.abs(hit.time - time) < 2 * reach);
  return near.toSorted((a, b) => Math.abs(a.time - time) - Math.abs(b.time - time))[0];
}

export function onTimeline({ preview, seek }) {
  const chosen = () => Math.min(start + slider.valueAsNumber, end - 0.001);
  slider.addEventListener("input", () => {
    dragging = true;
    preview(chosen());
  });
  slider.addEventListener("change", () => {
    dragging = false;
    seek(chosen(), hitNear(chosen()));
  });
  // A drag that ends where it began is no change.
  for (const type of ["pointerup", "pointercancel"])
    slider.addEventListener(type, () => setTimeout(() => (dragging = false)));
}
