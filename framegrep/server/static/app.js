// Starts the page, and shows the view that the address asks for.

import { markAlertsSeen, startAlerts } from "./alerts.js";
import { followCatalog } from "./catalog.js";
import { $ } from "./dom.js";
import { liveView } from "./live.js";
import { playerView } from "./player.js";
import { current, go, href, searching, startRouting } from "./route.js";
import { searchView } from "./search.js";
import { sourcesView } from "./sources.js";

const TABS = { search: searchView, live: liveView, sources: sourcesView };
const box = $("#query");
const places = new Map(); // where the user was in each view: its scroll position, and the link that was followed
let shown = null;
let typing = false; // all the keystrokes of one query share an entry in the history
let typed = false;
let [lastSearch, lastPage] = [{}, undefined];

function switchTo(view, restored) {
  const previous = shown;
  if (previous) {
    places.set(previous, { top: scrollY, focused: document.activeElement });
    previous.element.hidden = true;
    previous.hide?.();
  }
  shown = view;
  view.element.hidden = false;
  followCatalog(view === liveView || view === sourcesView);
  const place = restored ? places.get(view) : null;
  scrollTo(0, place?.top ?? 0);
  if (typed) return;
  if (view.element.contains(place?.focused)) place.focused.focus({ preventScroll: true });
  else if (view === searchView && !box.value) box.focus();
  else if (previous || view === playerView) $("h1", view.element).focus({ preventScroll: true });
}

function show({ restored }) {
  const state = current();
  const tab = Object.hasOwn(TABS, state.view) ? state.view : "search";
  const view = state.play ? playerView : TABS[tab];
  if (!typed) {
    typing = false;
    box.value = state.q ?? "";
  }
  if (view !== shown) switchTo(view, restored);
  else if (state.page !== lastPage && !typed) {
    scrollTo(0, 0);
    $("h1", view.element).focus({ preventScroll: true });
  }
  view.show(state, { restored, typed });

  lastPage = state.page;
  if (tab === "search") lastSearch = searching(state);
  $("#to-search").href = href(lastSearch);
  for (const name of Object.keys(TABS)) $(`#to-${name}`).ariaCurrent = name === tab ? "page" : null;
  document.title = [view.title(state), "framegrep"].filter(Boolean).join(" – ");
  markAlertsSeen();
}

function searchFor(replace) {
  const state = current();
  go({ ...(state.view ? {} : searching(state)), q: box.value }, { replace });
}

box.addEventListener("input", () => {
  typed = true;
  searchFor(typing);
  [typed, typing] = [false, true];
});
box.addEventListener("blur", () => (typing = false));
box.addEventListener("keydown", (event) => {
  const first = shown === searchView && $("#hits a");
  if (event.key !== "ArrowDown" || event.isComposing || !first) return;
  event.preventDefault();
  first.focus();
});
$("#search-form").addEventListener("submit", (event) => {
  event.preventDefault();
  searchFor(typing);
  if (matchMedia("(pointer: coarse)").matches) box.blur(); // puts the keyboard away
});

addEventListener("keydown", (event) => {
  const elsewhere = event.target.closest("input:not([type=range], [type=checkbox]), dialog");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || elsewhere) return;
  event.preventDefault();
  box.focus();
  box.select();
});

history.scrollRestoration = "manual";
startRouting(show);
startAlerts();
