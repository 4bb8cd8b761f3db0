// The page's state is its query string, so that every view can be shared and Back works.

import { queryString } from "./api.js";

const MATCHING = ["q", "word", "exact", "regex", "min_score"];
const SEARCH = [...MATCHING, "source", "from", "to", "sort"];
let onChange;

const pick = (state, names) => Object.fromEntries(names.map((name) => [name, state[name] ?? ""]));

export const current = () => Object.fromEntries(new URLSearchParams(location.search));

/** The part of the state that says what matches, and the part that makes up a whole search. */
export const matching = (state) => pick(state, MATCHING);
export const searching = (state) => pick(state, SEARCH);

export const href = (state) => queryString(state) || "./";

/** `from` notes the address that an entry was reached from, so that a view can tell whether Back leads there. */
export function go(state, { replace = false } = {}) {
  if (replace || queryString(state) === location.search) remember(state);
  else history.pushState({ from: location.search }, "", href(state));
  onChange({ restored: false });
}

/** Changes the address without showing anything anew. */
export function remember(state) {
  try {
    history.replaceState(history.state, "", href(state));
  } catch {
    // Safari refuses more than a hundred changes in a few seconds; the next one will do.
  }
}

export function startRouting(show) {
  onChange = show;
  addEventListener("popstate", () => show({ restored: true }));
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (!link || modified || event.defaultPrevented || link.pathname !== location.pathname) return;
    event.preventDefault();
    go(Object.fromEntries(new URLSearchParams(link.search)), { replace: "replace" in link.dataset });
  });
  show({ restored: false });
}
