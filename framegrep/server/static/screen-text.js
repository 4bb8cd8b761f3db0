// The panel that lists the text on screen, to copy or to search.

import { apiUrl, get, superseding } from "./api.js";
import { $, html, iconButton, reconcile, setText } from "./dom.js";
import { copy } from "./feedback.js";
import { sentence } from "./format.js";
import { href } from "./route.js";

const panel = $("#screen-text");
const newRequest = superseding();
let [lines, asked] = [[], null];

function row({ text }) {
  const link = html("a", { class: "grow", href: href({ q: text }), title: "Search for this", dir: "auto" }, text);
  return html(
    "li",
    {},
    link,
    iconButton("copy", `Copy “${text}”`, () => copy(text)),
  );
}

/** Row by row and then from the left, by where each line is now: a ticker's pieces were read at other places. */
function inReadingOrder(sightings) {
  const placed = sightings.map((line) => {
    const [[left, top, , bottom], [dx, dy]] = [line.box, line.offset ?? [0, 0]];
    return { line, left: left + dx, top: top + dy, middle: (top + bottom) / 2 + dy };
  });
  let row = -Infinity;
  for (const each of placed.sort((a, b) => a.top - b.top)) each.row = row = each.top < row ? row : each.middle;
  return placed.sort((a, b) => a.row - b.row || a.left - b.left).map(({ line }) => line);
}

function render(sightings, hint) {
  lines = inReadingOrder(sightings.filter((line) => line.text));
  reconcile($("ul", panel), lines, (line) => `${line.sighting} ${line.text}`, row);
  setText($(".hint", panel), lines.length ? "" : hint);
  $("header button", panel).hidden = !lines.length;
}

export function resetScreenText(source) {
  newRequest();
  asked = null;
  render([], "Loading…");
  for (const link of panel.querySelectorAll("footer a")) {
    link.href = apiUrl("sightings", { source: source.name, format: link.dataset.format });
    link.hidden = link.dataset.format === "srt" && source.kind !== "video";
  }
}

/** Resolves with the sightings at that time, or with null if it was asked for already or has been superseded. */
export async function showScreenText(source, time) {
  if (time === asked) return null;
  asked = time;
  const [signal, at] = [newRequest(), time.toFixed(6)];
  try {
    const { sightings, unread } = await get("sightings", { source: source.name, from: at, to: at }, signal);
    if (signal.aborted) return null;
    render(
      sightings,
      unread?.length ? "The camera was not being read at this time." : "No text was read in this frame.",
    );
    return sightings;
  } catch (error) {
    if (!signal.aborted) render([], sentence(error.message));
    return null;
  }
}

$("header button", panel).addEventListener("click", () => copy(lines.map((line) => line.text).join("\n")));
