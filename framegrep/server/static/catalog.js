// The list of sources, which all views share, kept fresh at the pace that the open view needs.

import { get } from "./api.js";
import { html } from "./dom.js";
import { folderOf, shortName } from "./format.js";

const [QUICK_MS, SLOW_MS] = [1500, 20000];
const MOST_OPTIONS = 300;
const UNFINISHED = ["waiting", "indexing", "updating"];
const STATES = {
  live: ["Live", "good"],
  indexed: ["Indexed", "good"],
  watching: ["Watching", "good"],
  connecting: ["Connecting", "busy"],
  waiting: ["Waiting", "busy"],
  indexing: ["Indexing", "busy"],
  updating: ["Updating", "busy"],
  partial: ["Partly read", "warn"],
  changed: ["Changed", "warn"],
  missing: ["Missing", "bad"],
  failed: ["Failed", "bad"],
  offline: ["Offline", "bad"],
  paused: ["Paused", ""],
  stopped: ["Stopped", ""],
  ended: ["Ended", ""],
};

/** `sources` is null until the first answer. */
export const catalog = { sources: null, roots: [], error: null };

const listeners = [];
let [timer, eager, asked, applied] = [0, false, 0, 0];

export const onCatalog = (listener) => listeners.push(listener);
export const sourceNamed = (name) => catalog.sources?.find((source) => source.name === name);
export const isUnfinished = (source) => UNFINISHED.includes(source.state);
export const stateLabel = (source) => STATES[source.state]?.[0] ?? source.state;
export const stateTone = (source) => STATES[source.state]?.[1] ?? "";

export async function refreshCatalog() {
  clearTimeout(timer);
  const [turn, began] = [++asked, performance.now()];
  const answer = await get("sources").then(
    (reply) => ({ ...reply, error: null }),
    (error) => ({ error }),
  );
  if (turn < applied) return;
  applied = turn;
  Object.assign(catalog, answer);
  if (turn === asked) {
    const quick = eager || catalog.error || catalog.sources.some(isUnfinished);
    // With many thousands of files the list is dear, so ask less often the longer it takes.
    const pause = Math.min(Math.max(quick ? QUICK_MS : SLOW_MS, 10 * (performance.now() - began)), SLOW_MS);
    timer = setTimeout(() => document.hidden || refreshCatalog(), pause);
  }
  for (const listener of listeners) listener();
}

export function followCatalog(closely) {
  eager = closely;
  refreshCatalog();
}

document.addEventListener("visibilitychange", () => document.hidden || refreshCatalog());

/** Fills a menu of sources. It is left alone if nothing changed, since that would close it. */
export function fillSourceMenu(select, everything, groups, chosen = select.value) {
  const listed = Object.entries(groups).map(([label, kinds]) => {
    const sources = (catalog.sources ?? []).filter((source) => kinds.includes(source.kind));
    return [label, sources.slice(0, MOST_OPTIONS).map((source) => source.name), sources.length];
  });
  const names = listed.flatMap(([, group]) => group);
  const extra = chosen && !names.includes(chosen) ? [chosen] : [];
  const signature = JSON.stringify([extra, names]);
  if (select.signature !== signature) {
    select.signature = signature;
    const short = names.map(shortName);
    const option = (name) => {
      const shared = short.indexOf(shortName(name)) !== short.lastIndexOf(shortName(name));
      return html("option", { value: name }, shortName(name), shared && ` (${folderOf(name)})`);
    };
    const rest = () => html("option", { disabled: true }, "For the others, use Search under Sources");
    const sections = listed
      .filter(([, group]) => group.length)
      .map(([label, group, total]) => html("optgroup", { label }, group.map(option), total > group.length && rest()));
    select.replaceChildren(html("option", { value: "" }, everything), ...extra.map(option), ...sections);
  }
  if (select.value !== chosen) select.value = chosen;
}
