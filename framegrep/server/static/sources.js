// The sources view: every camera, folder and file, with its state and what can be done to it.

import { send } from "./api.js";
import { catalog, isUnfinished, onCatalog, refreshCatalog, sourceNamed, stateLabel, stateTone } from "./catalog.js";
import { $, html, icon, reconcile, setChildren, setText } from "./dom.js";
import { action, emptyState, errorState, loadingState, toastError } from "./feedback.js";
import { clock, count, duration, folderOf, sentence, shortName } from "./format.js";
import { href } from "./route.js";
import { openAddDialog, openEditDialog, openRemoveDialog } from "./source-dialogs.js";

const BATCH = 50;
const KINDS = { live: "camera", folder: "folder", video: "video", image: "image" };
const ADVICE = {
  missing: "The file is gone. Its text can still be searched; put it back to see its pictures.",
  changed: "The file has changed since it was read.",
  failed: "Mend or replace the file, or remove it here.",
  offline: "Trying again. Check the camera, or change its address with Edit.",
  stopped: "Removed. Its history can still be searched.",
};

const [view, list, finder] = [$("#sources"), $("#source-list"), $("#find-source")];
let listed = BATCH;

const isHalted = ({ state, paused }) => paused || state === "stopped" || state === "ended";

/** Cameras and folders first, then the files that need a look, which would be lost among thousands. */
function rank(source) {
  if (source.kind === "live" || source.kind === "folder") return source.kind === "live" ? 0 : 1;
  return stateTone(source) === "bad" ? 2 : source.state === "indexing" ? 3 : 4;
}

async function togglePause(source) {
  await send("PATCH", "sources", { name: source.name }, { paused: !isHalted(source) }).catch(toastError);
  await refreshCatalog();
}

function row({ name, kind }) {
  const title = kind === "folder" ? html("span", {}) : html("a", { href: href({ view: "sources", play: name }) });
  title.append(html("bdi", {}, shortName(name)));
  const button = (label, act) => {
    const attributes = {
      type: "button",
      class: `small quiet ${label.toLowerCase()}`,
      onclick: () => act(sourceNamed(name)),
    };
    return html("button", { ...attributes, "aria-label": `${label} ${shortName(name)}` }, label);
  };
  const search = {
    class: "button small quiet",
    href: href({ source: name }),
    "aria-label": `Search ${shortName(name)}`,
  };
  return html(
    "li",
    {},
    icon(kind),
    html(
      "div",
      { class: "about" },
      html("h2", {}, title),
      html("p", { class: "facts muted" }),
      html("p", { class: "problem" }),
    ),
    html(
      "div",
      { class: "status" },
      html("span", { class: "state" }),
      html("progress", { "aria-label": "Read so far" }),
    ),
    html(
      "p",
      { class: "actions" },
      button("Pause", togglePause),
      html("a", search, "Search"),
      button("Edit", openEditDialog),
      button("Remove", openRemoveDialog),
    ),
  );
}

function facts(source) {
  const { name, kind, state, sightings, regions, ignore } = source;
  return [
    folderOf(name),
    kind === "video" && source.duration && clock(source.duration),
    kind === "live" && source.began && `since ${clock(source.began)}`,
    (sightings || state === "indexed") && `${count(sightings, "line")} of text`,
    regions?.length && `reads ${count(regions.length, "region")}`,
    ignore?.length && `ignores ${count(ignore.length, "region")}`,
    state === "live" && source.lag >= 1 && `${duration(source.lag)} behind`,
    source.dropped_frames && `${count(source.dropped_frames, "frame")} dropped`,
    source.reconnects && count(source.reconnects, "reconnect"),
  ].filter(Boolean);
}

function update(item, source) {
  const { kind, state, progress, error, damage } = source;
  const underWay = kind !== "live" && kind !== "folder" && state !== "failed" && progress < 1;
  const measured = underWay && (progress > 0 || state === "indexing");
  setText($(".facts", item), facts(source).join(" · "));
  const problems = [error && sentence(error), damage && sentence(damage), ADVICE[state]];
  setText($(".problem", item), problems.filter(Boolean).join(" "));
  setText($(".state", item), stateLabel(source) + (measured ? ` ${Math.floor(100 * progress)}%` : ""));
  $(".state", item).dataset.tone = $(".problem", item).dataset.tone = stateTone(source);
  Object.assign($("progress", item), { hidden: !measured, value: progress || 0 });

  const [pause, label] = [$(".pause", item), !isHalted(source) ? "Pause" : source.paused ? "Resume" : "Start"];
  setText(pause, label);
  pause.ariaLabel = `${label} ${shortName(source.name)}`;
  pause.hidden = !(kind === "live" || kind === "folder" || isHalted(source) || isUnfinished(source));
}

function summary(sources) {
  const tally = (test) => sources.filter(test).length;
  const kinds = Object.entries(KINDS).map(([kind, noun]) => [tally((source) => source.kind === kind), noun]);
  const [waiting, bad] = [tally(isUnfinished), tally((source) => stateTone(source) === "bad")];
  return [
    ...kinds.filter(([number]) => number).map(([number, noun]) => count(number, noun)),
    waiting && `${waiting.toLocaleString()} still to read`,
    bad && count(bad, "problem"),
  ].filter(Boolean);
}

function instead(matches) {
  if (matches.length) return null;
  if (catalog.sources?.length)
    return emptyState("search", "No source matches", "Try a part of its name, or a state such as “failed”.");
  if (catalog.sources) {
    const advice = "Add a camera, a video or a folder, and framegrep reads the words in its pictures.";
    return emptyState(
      "video",
      "No sources yet",
      advice,
      action("Add a source", () => openAddDialog()),
    );
  }
  if (!catalog.error) return loadingState("Loading…");
  return errorState("The sources could not be listed", catalog.error, action("Try again", refreshCatalog));
}

function render() {
  if (view.hidden) return;
  const [sources, wanted] = [catalog.sources ?? [], finder.value.trim().toLowerCase()];
  const matches = sources.filter((source) => `${source.name} ${stateLabel(source)}`.toLowerCase().includes(wanted));
  matches.sort((a, b) => rank(a) - rank(b));
  reconcile(list, matches.slice(0, listed), (source) => `${source.kind} ${source.name}`, row, update);
  setText($("#sources-summary"), summary(sources).join(" · "));
  finder.hidden = !sources.length;
  $("#more-sources").hidden = matches.length <= listed;
  const state = instead(matches);
  if (state?.textContent !== $("#sources-state").textContent) setChildren($("#sources-state"), state);
}

export const sourcesView = { element: view, title: () => "Sources", show: render };

onCatalog(render);
finder.addEventListener("input", () => {
  listed = BATCH;
  render();
});
$("#add-source").addEventListener("click", () => openAddDialog());
$("#more-sources").addEventListener("click", () => {
  listed += BATCH;
  render();
  $("a", list.children[listed - BATCH]).focus();
});
