// The search view: a page of hits for the state in the address.

import { answers, needsEnter, PAGE, pageOf } from "./answers.js";
import { apiUrl, queryString, superseding } from "./api.js";
import { catalog, onCatalog } from "./catalog.js";
import { $, html, reconcile, setChildren, setText } from "./dom.js";
import { action, emptyState, errorState, loadingState } from "./feedback.js";
import { clearFilters, hasFilters, showFilters } from "./filters.js";
import { count, shortName } from "./format.js";
import { hitCard, playerHref } from "./hit.js";
import { showNotices } from "./notices.js";
import { current, href, searching } from "./route.js";
import { openAddDialog } from "./source-dialogs.js";

const [view, list] = [$("#search"), $("#hits")];
const newSearch = superseding();
let [shownKey, reply, filed] = [null, null, null];

const link = (label, state) => html("a", { class: "button", href: href(state) }, label);

function welcome({ source: within }) {
  if (!catalog.sources) return catalog.error ? errorState("Nothing could be loaded", catalog.error) : null;
  const sources = catalog.sources.filter((source) => source.kind !== "folder");
  if (!sources.length) {
    const advice = "Add a video, a folder or a camera, and framegrep reads the words in its pictures.";
    return emptyState(
      "video",
      "Nothing to search yet",
      advice,
      action("Add a source", () => openAddDialog()),
    );
  }
  const where = within ? shortName(within) : count(sources.length, "source");
  const advice = `Type a caption, a name, a sign or a number plate to search ${where}.`;
  return emptyState("search", "Find any word that was on screen", advice);
}

function nothingFound(state) {
  if (pageOf(state) > 1) {
    return emptyState("search", "No more hits", "This page is past the last.", link("First page", searching(state)));
  }
  const near = !state.min_score && !state.regex && !state.exact;
  return emptyState(
    "search",
    `No hits for “${state.q}”`,
    "Check the spelling, or try fewer words. Only words in the picture are found, not speech.",
    near && link("Show near misses", { ...searching(state), min_score: 0.6 }),
    hasFilters(state) && action("Search without filters", clearFilters),
  );
}

function summary(state, { hits, more, unranked }) {
  const before = (pageOf(state) - 1) * PAGE;
  if (!hits.length) return "No hits";
  if (unranked) return "The first hits. Looking for better ones…";
  if (!before && !more) return count(hits.length, "hit");
  return `Hits ${before + 1}–${before + hits.length}${more ? ", and there are more" : ` of ${before + hits.length}`}`;
}

/** `answer` is null where there is none, and `instead` is shown in place of hits. */
function render(state, answer, instead) {
  reply = answer;
  const [hits, page] = [answer?.hits ?? [], pageOf(state)];
  const kept = { ...searching(state), page: state.page };
  const keyOf = (hit) => `${playerHref(hit, kept)} ${hit.box}`;
  reconcile(list, hits, keyOf, (hit) => hitCard(hit, kept));
  list.ariaBusy = null;
  setChildren($("#search-state"), instead);
  setText($("#summary"), answer ? summary(state, answer) : "");
  $("#summary").classList.toggle("unseen", !hits.length);
  showNotices(answer, state.source);

  $("#export").hidden = !hits.length;
  for (const each of $("#export").querySelectorAll("a")) {
    each.href = apiUrl("search", { ...searching(state), format: each.dataset.format });
  }
  $("#pages").hidden = !hits.length || answer.unranked || (page === 1 && !answer.more);
  setText($("#page-number"), `Page ${page}`);
  for (const [each, to, exists] of [
    [$("#previous-page"), page - 1, page > 1],
    [$("#next-page"), page + 1, answer?.more],
  ]) {
    if (exists) each.href = href({ ...kept, page: to > 1 ? to : "" });
    else each.removeAttribute("href");
  }
}

function pressEnter({ regex }) {
  const title = regex ? "Press Enter to search" : "Keep typing, or press Enter";
  const what = regex ? "A pattern" : "A query this short";
  return emptyState("search", title, `${what} is compared with all the text, which takes a while.`);
}

async function search(state, typed, signal) {
  try {
    for await (const answer of answers(state, typed, signal)) {
      if (signal.aborted) return;
      render(state, answer, !answer.hits.length && nothingFound(state));
    }
  } catch (error) {
    if (signal.aborted) return;
    shownKey = null;
    const refused = error.status >= 400 && error.status < 500;
    const retry = !refused && action("Try again", () => searchView.show(current(), {}));
    const clear = refused && hasFilters(state) && action("Search without filters", clearFilters);
    render(state, null, errorState(refused ? "That cannot be searched for" : "The search failed", error, retry, clear));
  }
}

export const searchView = {
  element: view,
  title: (state) => state.q,

  /** After Back the hits are left as they were, and with them the user's place among them. */
  show(state, { restored, typed }) {
    showFilters(state);
    const key = queryString({ ...searching(state), page: state.page });
    if (restored && key === shownKey) return;
    const signal = newSearch();
    shownKey = key;
    if (!state.q?.trim()) return render(state, null, welcome(state));
    list.ariaBusy = "true";
    if (typed && needsEnter(state)) return render(state, null, pressEnter(state));
    if (!reply) setChildren($("#search-state"), loadingState("Searching…"));
    search(state, typed, signal);
  },
};

onCatalog(() => {
  if (view.hidden) return;
  const [state, before] = [current(), filed];
  filed = catalog.sources?.reduce((sum, { kind, sightings }) => sum + (kind === "live" ? 0 : sightings), 0) ?? null;
  if (!state.q?.trim()) {
    const next = welcome(state);
    if (next?.textContent !== $("#search-state").textContent) setChildren($("#search-state"), next);
  } else if (reply && !reply.unranked && !list.ariaBusy && before !== null && filed !== before) {
    search(state, false, newSearch()); // more of the files has been read
  } else showNotices(reply, state.source);
});
