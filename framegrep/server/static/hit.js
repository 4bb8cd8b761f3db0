// One hit as a card: its picture, its text as a link to the player, its source and its time.

import { html } from "./dom.js";
import { clock, duration, shortName } from "./format.js";
import { href } from "./route.js";
import { thumbnail } from "./thumbnail.js";

export const SURE = 0.8; // the server's default threshold
const PART = 0.9; // the best score of a part of a word
const LEAD = 36; // characters of a long line that are kept before the match

const fold = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

export const textOf = (hit) => hit.text ?? hit.query;

/** A line has a hit for each place in it that matches. */
export const idOf = (hit) => `${hit.sighting}_${hit.box[0]}`;

export const playerHref = (hit, state) => href({ ...state, play: hit.source, t: hit.time, hit: idOf(hit) });

/** The line, with the query marked where it can be found letter for letter. The picture marks the other matches. */
export function markedText(hit) {
  const characters = [...textOf(hit)];
  const folded = characters.map(fold);
  const origins = folded.flatMap((part, index) => Array(part.length).fill(index));
  const query = fold(hit.query);
  const matches = query ? [...folded.join("").matchAll(new RegExp(`(?=${query})`, "g"))] : [];
  const places = matches.map(({ index }) => [origins[index], origins[index + query.length - 1] + 1]);
  if (!places.length) return [textOf(hit)];
  const isWhole = ([from, to]) => !folded[from - 1] && !folded[to];
  const [start, end] = places.find((place) => isWhole(place) === hit.score > PART) ?? places[0];
  const part = (from, to) => characters.slice(from, to).join("");
  // A card has room for two lines, and the match must be on them. Screen readers still get it all.
  const cut = start > LEAD ? characters.indexOf(" ", start - LEAD) + 1 : 0;
  const from = start > LEAD && (cut === 0 || cut > start) ? start - LEAD / 2 : cut;
  const skipped = from > 0 && html("span", { class: "skipped" }, html("span", { class: "unseen" }, part(0, from)));
  return [skipped, part(from, start), html("mark", {}, part(start, end)), part(end)];
}

function when({ start, end, timecode, date }) {
  if (end === 0) return null; // a still image
  const title = [end !== null && `On screen for ${duration(end - start)}`, date && `Recorded ${date}`];
  return html("span", { class: "when", title: title.filter(Boolean).join("\n") || null }, timecode ?? clock(start));
}

/** `state` is what the player is to keep of the page's state: the search that found the hit. */
export function hitCard(hit, state) {
  const near = hit.score < SURE && html("span", { class: "tag" }, "Near miss");
  const source = html("bdi", { class: "source", title: hit.source }, shortName(hit.source));
  return html(
    "li",
    { class: "hit" },
    thumbnail(hit),
    html(
      "div",
      { class: "about" },
      html("a", { href: playerHref(hit, state), dir: "auto" }, markedText(hit)),
      html("p", {}, source, near, when(hit)),
    ),
  );
}
