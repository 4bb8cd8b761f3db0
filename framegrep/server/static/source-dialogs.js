// Adding, changing and removing a source.

import { send } from "./api.js";
import { catalog, refreshCatalog } from "./catalog.js";
import { $, html, setChildren, setText } from "./dom.js";
import { onSubmit, toast } from "./feedback.js";
import { shortName } from "./format.js";
import { drawnRegions, editRegions } from "./regions.js";

const MOST_ROOTS = 3;
const EFFECTS = {
  live: "New regions apply from now on.",
  folder: "Regions apply to the files in it.",
  file: "With new regions, it is read again.",
};

const [adding, editing, removing] = ["add", "edit", "remove"].map((name) => $(`#${name}-dialog form`));
let subject = null; // the source that is being changed or removed

const isStream = (address) => /^\w+:\/\//.test(address.trim());

function open(form, title) {
  form.reset();
  setText($("h2", form), title);
  form.closest("dialog").showModal();
}

function aboutFiles() {
  const { roots } = catalog;
  if (!roots.length)
    return ["To add files, start framegrep with their folder: ", html("code", {}, "framegrep serve FOLDER")];
  const named = roots.slice(0, MOST_ROOTS).flatMap((root, index) => [index ? ", " : "", html("code", {}, root)]);
  const rest = roots.length > MOST_ROOTS ? ` and ${roots.length - MOST_ROOTS} more` : "";
  return ["Or the path of a file or folder on the server, within ", ...named, `${rest}.`];
}

export function openAddDialog({ camera = false } = {}) {
  setChildren($("#roots"), camera ? [] : aboutFiles());
  adding.elements.name.disabled = false;
  open(adding, camera ? "Add a camera" : "Add a source");
}

// A file goes by its path.
adding.elements.url.addEventListener("input", ({ target }) => {
  adding.elements.name.disabled = /^[/~.]/.test(target.value.trim());
});

onSubmit(adding, async ({ url, name }) => {
  if (/^[\w:@-]*\d+(\.\d+){3}([:/]|$)/.test(url.trim())) {
    throw new Error("Begin the address with rtsp://, http:// or whichever the camera’s manual gives.");
  }
  const body = { url: url.trim(), name: (isStream(url) && name?.trim()) || undefined };
  const added = await (await send("POST", "sources", {}, body)).json();
  adding.reset(); // the address may hold a password
  await refreshCatalog();
  toast(`Added ${shortName(added.name)}.`);
});

export function openEditDialog(source) {
  subject = source;
  $("#camera-fields").hidden = source.kind !== "live";
  setText($("#edit-effect"), EFFECTS[source.kind] ?? EFFECTS.file);
  open(editing, `Edit ${shortName(source.name)}`);
  editing.elements.name.value = source.name;
  editRegions(source);
}

onSubmit(editing, async ({ name, url }) => {
  const differs = ([key, boxes]) => JSON.stringify(boxes) !== JSON.stringify(subject[key] ?? []);
  const changes = Object.fromEntries(Object.entries(drawnRegions()).filter(differs));
  if (subject.kind === "live" && name.trim() && name.trim() !== subject.name) changes.name = name.trim();
  if (subject.kind === "live" && url.trim()) changes.url = url.trim();
  if (!Object.keys(changes).length) return;
  await send("PATCH", "sources", { name: subject.name }, changes);
  editing.elements.url.value = "";
  await refreshCatalog();
  toast("Saved.");
});

function removalEffect({ kind, state }) {
  if (state === "stopped") return "It is stopped already. This deletes its history and recordings, for good.";
  if (kind === "live") return "It will no longer be read. What it has seen can still be searched.";
  if (kind === "folder")
    return "It will no longer be watched, and the text of its files is forgotten. The files are not touched.";
  return "Its text is forgotten. The file itself is not touched.";
}

export function openRemoveDialog(source) {
  subject = source;
  setText($("#remove-effect"), removalEffect(source));
  $(".check", removing).hidden = source.kind !== "live" || source.state === "stopped";
  open(removing, `Remove ${shortName(source.name)}?`);
}

onSubmit(removing, async ({ purge }) => {
  await send("DELETE", "sources", { name: subject.name, purge: purge || subject.state === "stopped" ? "true" : "" });
  await refreshCatalog();
  toast(`Removed ${shortName(subject.name)}.`);
});

// The button that opened it may have gone with its row.
$("#remove-dialog").addEventListener("close", () => {
  if (!$("main").contains(document.activeElement)) $("#sources-title").focus({ preventScroll: true });
});
