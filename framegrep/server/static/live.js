// The live view: a tile for each camera, with its latest picture and its state.

import { getFrame } from "./api.js";
import { catalog, onCatalog, refreshCatalog, sourceNamed, stateLabel, stateTone } from "./catalog.js";
import { $, html, icon, reconcile, setChildren, setText } from "./dom.js";
import { action, emptyState, errorState, loadingState } from "./feedback.js";
import { clock, duration, sentence, shortName } from "./format.js";
import { href } from "./route.js";
import { openAddDialog } from "./source-dialogs.js";
import { refreshWatches } from "./watches.js";

const REFRESH_MS = 1000;
const LATE = 3; // seconds behind, from which the lag is worth showing
const ADVICE = {
  connecting: "Waiting for the first picture…",
  offline: "Trying again. Check the camera, or its address under Sources.",
  paused: "Not being read. Resume it under Sources.",
  ended: "The stream has ended.",
};

const [view, list] = [$("#live"), $("#cameras")];
let refreshing = false;

function tile({ name }) {
  return html(
    "li",
    { class: "panel camera" },
    html("div", { class: "view" }, icon("live"), html("img", { alt: `The latest picture of ${name}`, hidden: true })),
    html(
      "header",
      {},
      html("a", { class: "grow", href: href({ view: "live", play: name }), dir: "auto" }, shortName(name)),
      html("span", { class: "when" }),
      html("span", { class: "state" }),
    ),
    html("p", { class: "hint" }),
  );
}

function update(item, camera) {
  item.dataset.state = camera.state;
  $(".state", item).dataset.tone = stateTone(camera);
  setText($(".state", item), stateLabel(camera));
  const late = camera.state === "live" && camera.lag > LATE && `Reading is ${duration(camera.lag)} behind.`;
  const cause = camera.state !== "live" && camera.error && sentence(camera.error);
  setText($(".hint", item), [cause, ADVICE[camera.state], late].filter(Boolean).join(" "));
}

function inView(item) {
  const { top, bottom } = item.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

async function loadPicture(item) {
  const [image, camera] = [$("img", item), sourceNamed(item.dataset.key)];
  // A camera that is not sending keeps the picture that it was last asked for.
  if (!camera || (camera.state !== "live" && item.pictureOf === camera.state) || !inView(item)) return;
  item.pictureOf = camera.state;
  const width = Math.min(Math.ceil((item.clientWidth * devicePixelRatio) / 160) * 160, 1280);
  const frame = await getFrame(camera.name, "latest", width, AbortSignal.timeout(10000)).catch(() => null);
  if (!frame) return;
  URL.revokeObjectURL(image.src);
  Object.assign(image, { src: URL.createObjectURL(frame.blob), hidden: false });
  setText($(".when", item), clock(frame.time));
}

/** One picture at a time, so that a wall of cameras does not take the server from its reading. */
async function refreshPictures() {
  if (refreshing) return;
  refreshing = true;
  while (!view.hidden) {
    const rest = new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    for (const item of document.hidden ? [] : [...list.children]) await loadPicture(item);
    await rest;
  }
  refreshing = false;
}

function instead(cameras) {
  if (cameras?.length) return null;
  if (cameras) {
    const advice = "Add a camera by its address, then say which words to watch for.";
    return emptyState(
      "live",
      "No cameras yet",
      advice,
      action("Add a camera", () => openAddDialog({ camera: true })),
    );
  }
  if (!catalog.error) return loadingState("Loading…");
  return errorState("The cameras could not be listed", catalog.error, action("Try again", refreshCatalog));
}

function render() {
  if (view.hidden) return;
  const cameras = catalog.sources?.filter(({ kind, state }) => kind === "live" && state !== "stopped");
  reconcile(list, cameras ?? [], (camera) => camera.name, tile, update);
  const state = instead(cameras);
  if (state?.textContent !== $("#cameras-state").textContent) setChildren($("#cameras-state"), state);
}

export const liveView = {
  element: view,
  title: () => "Live",
  show() {
    render();
    refreshWatches();
    refreshPictures();
  },
};

onCatalog(render);
$("#add-camera").addEventListener("click", () => openAddDialog({ camera: true }));
