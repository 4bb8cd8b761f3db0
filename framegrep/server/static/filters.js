// The form that narrows a search.

import { fillSourceMenu, onCatalog } from "./catalog.js";
import { $, setText } from "./dom.js";
import { isDate } from "./format.js";
import { current, go } from "./route.js";

const FILTERS = ["source", "from", "to", "word", "exact", "regex", "min_score"];
const AGES = ["1h", "24h", "168h"];
const GROUPS = { Cameras: ["live"], Folders: ["folder"], Files: ["video", "image"] };

const form = $("#filters");
const fields = form.elements;
const boxes = [...form.querySelectorAll("[type=checkbox]")];

export const hasFilters = (state) => FILTERS.some((name) => state[name]);

export function clearFilters() {
  const { q, sort } = current();
  fields.period.value = "";
  go({ q, sort });
}

// The address holds Unix time, so that a link means the same in every time zone.
function toLocal(unix) {
  const date = new Date(unix * 1000);
  return isNaN(date) ? "" : new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}

function chosenPeriod() {
  const period = fields.period.value;
  if (period === "position") return { from: fields.from.value.trim(), to: fields.to.value.trim() };
  if (period !== "dates") return { from: period };
  const unix = (field) => (field.value ? new Date(field.value) / 1000 : "");
  return { from: unix(fields.from), to: unix(fields.to) };
}

function periodOf({ from = "", to = "" }) {
  if (AGES.includes(from) && !to) return from;
  if (from || to) return isDate(Number(from || to)) ? "dates" : "position";
  // The two fields have been asked for, but are not filled in yet.
  return AGES.includes(fields.period.value) ? "" : fields.period.value;
}

export function showFilters(state) {
  const period = periodOf(state);
  fillSourceMenu(fields.source, "All sources", GROUPS, state.source ?? "");
  fields.period.value = period;
  fields.sort.value = state.sort === "score" ? "" : (state.sort ?? "");
  $("#period").hidden = period !== "dates" && period !== "position";
  for (const field of [fields.from, fields.to]) {
    const [type, value] = [period === "dates" ? "datetime-local" : "text", state[field.name] ?? ""];
    if (field.type !== type) field.type = type;
    if (field !== document.activeElement) field.value = period === "dates" && value ? toLocal(value) : value;
  }
  for (const box of boxes) box.checked = Boolean(state[box.name]);
  const active = FILTERS.filter((name) => state[name] && !(name === "to" && state.from)).length;
  $("#clear-filters").hidden = $("#filter-count").hidden = !active;
  setText($("#filter-count"), String(active));
}

form.addEventListener("change", ({ target }) => {
  if (target === fields.period) fields.from.value = fields.to.value = "";
  const state = current();
  const ticked = boxes.filter((box) => box.checked).map((box) => [box.name, state[box.name] ?? box.value]);
  const { source, sort } = fields;
  go({ q: state.q, source: source.value, ...chosenPeriod(), sort: sort.value, ...Object.fromEntries(ticked) });
});
form.addEventListener("submit", (event) => event.preventDefault());

$("#clear-filters").addEventListener("click", () => {
  clearFilters();
  fields.source.focus();
});
$("#show-filters").addEventListener("click", ({ currentTarget }) => {
  currentTarget.ariaExpanded = String(form.classList.toggle("open"));
});
onCatalog(() => fillSourceMenu(fields.source, "All sources", GROUPS));
