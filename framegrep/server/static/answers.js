// Getting a page of hits quickly. To rank them the server must look at every match, and the first letters of a common
// word have tens of thousands. In order of time, it stops as soon as the page is full.

import { get } from "./api.js";
import { catalog } from "./catalog.js";
import { searching } from "./route.js";

export const PAGE = 24;
const PAUSE_MS = 400; // longer than between two keys
const SMALL_SOURCE = 2000; // sightings; the server finishes a source that it has begun, and this many take a blink

export const pageOf = (state) => Math.max(Number.parseInt(state.page) || 1, 1);

const ask = (state, signal) =>
  get("search", { ...searching(state), offset: (pageOf(state) - 1) * PAGE, limit: PAGE }, signal);

/** Patterns and very short queries cannot use the index. */
function scans({ q, regex }) {
  const letters = q.replace(/[^\p{L}\p{N}]/gu, "");
  return Boolean(regex) || letters.length < (/\p{Script=Han}/u.test(letters) ? 2 : 3);
}

export const needsEnter = (state) =>
  scans(state) && (catalog.sources ?? []).some(({ sightings }) => sightings > SMALL_SOURCE);

async function askAfterPause(state, signal) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  return ask(state, signal);
}

/** Yields the answer, and for a query that is being typed perhaps an `unranked` one before it. */
export async function* answers(state, typed, signal) {
  if (!typed || (state.sort === "time" && !state.min_score && !state.regex)) return yield ask(state, signal);
  if (!state.sort && !state.min_score && !state.regex) {
    const first = await ask({ ...state, sort: "time" }, signal);
    first.hits.sort((a, b) => b.score - a.score);
    // Equal scores are ranked in order of time, so nothing later could come before these.
    const unranked = first.more && first.hits.at(-1).score < 1;
    yield { ...first, unranked };
    if (!unranked) return;
  }
  yield askAfterPause(state, signal);
}
