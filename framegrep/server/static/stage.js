// The player's picture and what lies over it: outlines, notes and errors. Also its heading, and saving what it shows.

import { apiUrl } from "./api.js";
import { $, html, outline, setChildren, setText } from "./dom.js";
import { action, emptyState, errorState } from "./feedback.js";
import { clock, dayOf, folderOf, isDate, sentence, shortName } from "./format.js";
import { href } from "./route.js";
import { thumbnail } from "./thumbnail.js";

const CLIP_MARGIN = 5; // seconds on each side of the frame

const [view, stage] = [$("#player"), $("#stage")];
let failure = [];

export function clearStage(name) {
  setText($("#player-title"), shortName(name));
  setText($("#player-place"), folderOf(name));
  setText($("#stage-note"), "Loading…");
  setChildren($("#stage-state"));
  setChildren($("#outlines"));
  failure = [];
  stage.ariaBusy = "true";
  view.dataset.kind = "";
}

export function failStage(error) {
  const link = html("a", { class: "button", href: href({ view: "sources" }) }, "See sources");
  setChildren($("#stage-state"), errorState("This source cannot be shown", error, link));
  setText($("#stage-note"), "");
  stage.ariaBusy = null;
  view.dataset.kind = "none";
}

function noPicture(source, playback, hit) {
  if (source.kind !== "live" || playback.error.status !== 404) {
    const retry = action("Try again", () => playback.show(playback.time));
    return errorState("This frame cannot be shown", playback.error, retry);
  }
  const advice = hit ? "It was not recorded, or has expired. This picture was kept." : "Choose a later time, or a hit.";
  const state = emptyState("live", "There is no video of this moment", advice);
  if (hit) state.firstChild.replaceWith(thumbnail(hit));
  return state;
}

function offerDownloads({ name, kind }, { time, error }) {
  const stem = `${shortName(name).replace(/\.\w+$/, "")} ${clock(time, { precise: kind !== "live" })}`.replace(
    /[\s,:]+/g,
    "-",
  );
  const [start, end] = [Math.max(time - CLIP_MARGIN, 0).toFixed(3), (time + CLIP_MARGIN).toFixed(3)];
  const [frame, clip] = [apiUrl("frame", { source: name, t: time }), apiUrl("clip", { source: name, start, end })];
  Object.assign($("#save-frame"), { href: frame, download: `${stem}.jpg`, hidden: Boolean(error) });
  Object.assign($("#save-clip"), { href: clip, download: `${stem}.mp4`, hidden: Boolean(error) || kind === "image" });
}

/** `outlines` are pairs of a quad, which may be null, and whether it is the chosen hit's. */
export function drawStage(source, playback, outlines, chosen) {
  const { size, busy, error, trouble } = playback;
  view.dataset.kind = source.kind;
  if (isDate(playback.time)) setText($("#player-place"), dayOf(playback.time));
  stage.ariaBusy = busy ? "true" : null;
  if (size) {
    stage.style.setProperty("--shape", size[0] / size[1]);
    $("#outlines").setAttribute("viewBox", `0 0 ${size[0]} ${size[1]}`);
  }
  const drawn = outlines.filter(([quad]) => quad && size);
  setChildren(
    $("#outlines"),
    drawn.map(([quad, main]) => outline(quad, { class: main ? "outline" : "outline other" })),
  );
  setText($("#stage-note"), trouble ? sentence(trouble.message) : busy && !playback.frame ? "Loading…" : "");
  if (failure[0] !== error || failure[1] !== chosen) {
    failure = [error, chosen];
    setChildren($("#stage-state"), error && noPicture(source, playback, chosen));
  }
  offerDownloads(source, playback);
}
