// The player view: one source, standing on a frame, with the query's hits in it.

import { queryString, superseding } from "./api.js";
import { catalog, onCatalog, refreshCatalog, sourceNamed } from "./catalog.js";
import { $ } from "./dom.js";
import { copy } from "./feedback.js";
import { sentence, shortName } from "./format.js";
import { idOf } from "./hit.js";
import { Playback } from "./playback.js";
import { current, href, matching, remember } from "./route.js";
import { resetScreenText, showScreenText } from "./screen-text.js";
import { fetchHits, isBestFrame, isOnScreen, listHits, neighbour, quadAt } from "./source-hits.js";
import { clearStage, drawStage, failStage } from "./stage.js";
import { drawTimeline, moveTimeline, onTimeline } from "./timeline.js";
import { onTransport, showClock, showTransport } from "./transport.js";

const INSIDE = 0.001; // seconds into a frame, clear of rounding at its edge
const LIVE_MARGIN = 30; // seconds of timeline before a camera's first hit

const newOpening = superseding();
let open = null; // { key, source, playback, hits, problem, chosen, screen, period }

function withoutPlace({ play, t, hit, ...rest }) {
  return rest;
}

/** A camera may have run for months, so its timeline begins shortly before the first thing of interest. */
function periodOf({ source, hits, playback: { time } }) {
  if (source.kind !== "live") return [0, source.duration ?? 0];
  const { began, read_until } = sourceNamed(source.name) ?? source;
  const first = Math.min(hits?.[0]?.start ?? time, time);
  const start = Math.min(Math.max(first - (hits?.length ? LIVE_MARGIN : 600), began ?? 0), first);
  return [start, Math.max(read_until ?? 0, hits?.at(-1)?.time ?? 0, time + 1)];
}

async function readScreen(shown, time) {
  const sightings = await showScreenText(shown.source, shown.source.kind === "image" ? 0 : time + INSIDE);
  if (!sightings || shown !== open) return;
  shown.screen = { time, sightings };
  render();
}

function render() {
  const { source, playback, hits, screen } = open;
  const { time, frame, playing } = playback;
  const visible = (hits ?? []).filter((hit) => isOnScreen(hit, time));
  if (!visible.includes(open.chosen)) open.chosen = visible.find((hit) => isBestFrame(hit, time)) ?? visible[0];
  const { chosen } = open;
  const outlines = (frame || playing ? visible : []).map((hit) => [quadAt(hit, time, screen, playing), hit === chosen]);
  drawStage(source, playback, outlines, chosen);

  if (!open.period || time < open.period[0] || (source.kind === "live" && time > open.period[1])) {
    open.period = periodOf(open);
    drawTimeline(open.period, hits ?? []);
  }
  moveTimeline(time);
  showTransport(
    playback,
    [-1, 1].map((direction) => neighbour(hits ?? [], chosen, time, direction)),
  );
  listHits(hits, chosen, withoutPlace(current()), open.problem);
  if (frame || playback.error) readScreen(open, time);
  else if (playing) readScreen(open, Math.floor(time * 2) / 2);
  if (frame) remember({ ...current(), t: time, hit: chosen && idOf(chosen) });
}

function goTo(time, hit) {
  open.chosen = hit;
  open.playback.show(hit?.time ?? time);
}

/** Since an alert, a clearer reading may have moved the words within their line. */
function hitNamed({ hit: id, t }) {
  const inLine = open.hits?.filter((hit) => hit.sighting === id?.split("_")[0] && isOnScreen(hit, Number(t))) ?? [];
  return inLine.find((hit) => idOf(hit) === id) ?? inLine[0];
}

function timeOf(state, source) {
  const given = Number(state.t);
  if (state.t && given >= 0 && given < Infinity) return given;
  return source.kind === "live" ? Math.max((source.read_until ?? 0) - 2, source.began ?? 0) : 0;
}

async function loadHits(state) {
  const signal = newOpening();
  const found = await fetchHits(open.source, state, signal).then(
    (hits) => ({ hits, problem: null }),
    (error) => ({ hits: [], problem: sentence(error.message) }),
  );
  if (signal.aborted) return;
  Object.assign(open, found, { period: null });
  open.chosen = hitNamed({ hit: open.chosen ? idOf(open.chosen) : state.hit, t: open.playback.time });
  render();
}

async function start(state, key) {
  playerView.hide();
  const signal = newOpening();
  clearStage(state.play);
  listHits(null, null, state);
  if (!sourceNamed(state.play) || !state.t) await refreshCatalog();
  if (signal.aborted) return;
  const source = sourceNamed(state.play);
  if (!source || source.kind === "folder") {
    return failStage(catalog.error ?? new Error("It is not among the sources. It may have been removed or renamed."));
  }
  if (source.state === "failed" && !source.sightings) return failStage(new Error(source.error));
  const playback = new Playback($("#stage video"), $("#stage canvas"), source, render);
  open = { key, source, playback, hits: null, screen: { time: 0, sightings: [] } };
  resetScreenText(source);
  playback.show(timeOf(state, source));
  loadHits(state);
}

export const playerView = {
  element: $("#player"),
  title: (state) => shortName(state.play),

  show(state) {
    // An alert's link carries its query, but leads back to the alerts.
    $("#back").href = href(state.view ? { view: state.view } : withoutPlace(state));
    const key = queryString({ ...matching(state), play: state.play });
    if (key !== open?.key) return start(state, key);
    open.chosen = hitNamed(state);
    const newer = state.hit && !open.chosen; // an alert may be newer than the list
    open.playback.show(timeOf(state, open.source));
    if (newer) loadHits(state);
  },

  hide() {
    newOpening();
    open?.playback.close();
    open = null;
  },
};

// A file that is still being read gains hits.
onCatalog(() => {
  const latest = open?.hits && sourceNamed(open.source.name);
  if (!latest || latest.kind === "live" || latest.sightings === open.source.sightings) return;
  Object.assign(open.source, latest);
  loadHits(current());
});

onTimeline({ preview: showClock, seek: (time, hit) => open && goTo(time, hit) });

onTransport({
  toggle: () => (open?.playback.playing ? open.playback.pause() : open?.playback.play()),
  // A key that is held must not queue up steps, which would go on after it is let go.
  step: (direction, held) => (held && open?.playback.stepping) || open?.playback.step(direction),
  skip(seconds) {
    if (!open) return;
    const [first, last] = open.source.kind === "live" ? [open.source.began ?? 0, Infinity] : open.period;
    goTo(Math.max(Math.min(open.playback.time + seconds, last - INSIDE), first));
  },
  hit(direction) {
    const hit = open && neighbour(open.hits ?? [], open.chosen, open.playback.time, direction);
    if (hit) goTo(hit.time, hit);
  },
});

// Going back through the history also restores the user's place in the list.
$("#back").addEventListener("click", (event) => {
  if (history.state?.from !== event.currentTarget.search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.back();
});
$("#copy-link").addEventListener("click", () => copy(location.href));
