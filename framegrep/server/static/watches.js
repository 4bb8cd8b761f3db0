// Standing queries: the words that raise an alert.

import { get, send, superseding } from "./api.js";
import { fillSourceMenu, onCatalog } from "./catalog.js";
import { $, html, iconButton, reconcile, setText } from "./dom.js";
import { onSubmit } from "./feedback.js";
import { sentence, shortName } from "./format.js";
import { SURE } from "./hit.js";
import { href } from "./route.js";

const panel = $("#watches");
const form = $("form", panel);
const newRequest = superseding();

const showError = (error) => setText($(".error", form), sentence(error.message));

async function remove(watch) {
  try {
    await send("DELETE", `watches/${watch.id}`);
  } catch (error) {
    if (error.status !== 404) return showError(error);
  }
  await refreshWatches();
  if (document.activeElement === document.body) $("h2", panel).focus();
}

function row(watch) {
  const { query, source, min_score: least, webhook } = watch;
  const near = least !== null && least < SURE;
  const terms = [source && `on ${shortName(source)}`, near && "with near misses", webhook && `sent to ${webhook}`];
  const past = href({ q: query, source, min_score: near ? least : "", sort: "newest" });
  return html(
    "li",
    {},
    html(
      "p",
      { class: "grow" },
      html("a", { href: past, title: "Search for this", dir: "auto" }, query),
      " ",
      html("span", { class: "muted" }, terms.filter(Boolean).join(", ")),
    ),
    iconButton("close", `Stop watching for “${query}”`, () => remove(watch)),
  );
}

export async function refreshWatches() {
  const signal = newRequest();
  try {
    const { watches } = await get("watches", {}, signal);
    reconcile($("ul", panel), watches.toReversed(), ({ id, source }) => `${id} ${source}`, row);
    setText($(".error", form), "");
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
}

onSubmit(form, async ({ query, source, min_score: least, webhook }) => {
  const options = { source: source || undefined, min_score: least && Number(least), webhook: webhook || undefined };
  await send("POST", "watches", {}, { query: query.trim(), ...options });
  form.reset();
  await refreshWatches();
});

onCatalog(() => fillSourceMenu(form.elements.source, "Everywhere", { Cameras: ["live"], Folders: ["folder"] }));
