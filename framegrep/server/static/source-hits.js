// The query's hits in the source that is being played: the list, and where each is in the picture.

import { apiUrl, request } from "./api.js";
import { $, html, reconcile, setText } from "./dom.js";
import { clock, count } from "./format.js";
import { markedText, playerHref } from "./hit.js";
import { matching } from "./route.js";

const LISTED = 100; // around the chosen one
const SAME = 0.0005; // seconds

const panel = $("#source-hits");
const list = $("ol", panel);

export async function fetchHits(source, state, signal) {
  if (!state.q?.trim()) return [];
  const url = apiUrl("search", { ...matching(state), source: source.name, sort: "time", format: "jsonl" });
  const lines = (await (await request(url, { signal })).text()).split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line)).sort((a, b) => a.time - b.time);
}

export const isBestFrame = (hit, time) => Math.abs(hit.time - time) < SAME;

export const isOnScreen = (hit, time) =>
  isBestFrame(hit, time) || (hit.start - SAME <= time && time < (hit.end ?? Infinity) - SAME);

/** The hit before or after the chosen one, or if that is not on screen, before or after this time. */
export function neighbour(hits, chosen, time, direction) {
  if (chosen && isOnScreen(chosen, time)) return hits[hits.indexOf(chosen) + direction];
  return direction > 0 ? hits.find((hit) => hit.time > time) : hits.findLast((hit) => hit.time < time);
}

/** A hit's quad is that of its best frame. For other frames, the sightings there say how far the words have moved. */
export function quadAt(hit, time, screen, playing) {
  if (!playing && isBestFrame(hit, time)) return hit.quad;
  const line = screen.sightings.find((each) => each.sighting === hit.sighting);
  if (line?.offset === null) return hit.quad;
  if (!line?.offset || playing || Math.abs(screen.time - time) > 4 * SAME) return null;
  return hit.quad.map(([x, y]) => [x + line.offset[0], y + line.offset[1]]);
}

/** `hits` is null while they are loading, and `problem` says why there are none. */
export function listHits(hits, chosen, state, problem) {
  panel.hidden = !state.q?.trim();
  const index = hits?.indexOf(chosen) ?? -1;
  const total = hits?.length ? count(hits.length, "hit") : "";
  setText($("#hit-count"), index < 0 ? total : `${index + 1} of ${hits.length.toLocaleString()}`);
  setText(
    $(".hint", panel),
    problem ?? (!hits ? "Loading…" : hits.length ? "" : `“${state.q}” is not in this source.`),
  );
  if (hits?.length > LISTED && index < 0 && list.children.length) return;

  const first = Math.max(Math.min(index - LISTED / 2, (hits?.length ?? 0) - LISTED), 0);
  const row = (hit) => {
    const when = hit.end !== 0 && html("span", { class: "when" }, clock(hit.start));
    const text = html("span", { class: "grow", dir: "auto" }, markedText(hit));
    return html("li", {}, html("a", { href: playerHref(hit, state), "data-replace": true }, when, text));
  };
  const keyOf = (hit) => `${playerHref(hit, state)} ${hit.box}`;
  reconcile(list, hits?.slice(first, first + LISTED) ?? [], keyOf, row, (item, hit) => {
    const fresh = hit === chosen && !item.ariaCurrent;
    item.ariaCurrent = hit === chosen ? "true" : null;
    // Not scrollIntoView, which would also move the page away from the video.
    if (fresh) queueMicrotask(() => (list.scrollTop = item.offsetTop - (list.clientHeight - item.clientHeight) / 2));
  });
}
