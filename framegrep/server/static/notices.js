// What a search could not cover. Without this, "no hits" would be taken to mean "never there".

import { catalog, isUnfinished } from "./catalog.js";
import { $, html, icon, reconcile } from "./dom.js";
import { clock, count, duration, sentence, shortName } from "./format.js";
import { href } from "./route.js";

const MOST_PERIODS = 50;

const notice = (...content) =>
  html("div", { class: "notice" }, icon("warning"), html("div", { class: "grow" }, content));

function unreadNotice(periods) {
  const names = [...new Set(periods.map((period) => period.source))];
  const who = names.length === 1 ? `${shortName(names[0])} was` : `${names.length} cameras were`;
  const latest = periods.toSorted((a, b) => b.start - a.start).slice(0, MOST_PERIODS);
  const rows = latest.map(({ source, start, end, cause }) => {
    const period = `${duration(end - start)} from ${clock(start)} (${cause})`;
    const line = cause.endsWith(" since") ? `${cause} ${clock(start)}` : period;
    return html("li", {}, html("bdi", {}, shortName(source)), `: ${line}`);
  });
  const rest = periods.length - rows.length;
  const total = duration(periods.reduce((sum, { start, end }) => sum + end - start, 0));
  const summary = `${who} not read for ${total}${periods.length > 1 ? " in all" : ""}, so there may be more than is shown.`;
  const list = html("ul", {}, rows, rest > 0 && html("li", {}, `and ${count(rest, "earlier period")}`));
  return notice(html("details", {}, html("summary", {}, summary), list));
}

function filesNotice(number, trouble) {
  const link = html("a", { href: href({ view: "sources" }) }, "See sources");
  return notice(`${count(number, "file")} ${trouble}, so there may be more than is shown. `, link);
}

/** `reply` is the search's answer, or null if there is none; `within` is its source filter. */
export function showNotices(reply, within) {
  const notices = (reply?.notices ?? []).map((text) => [text, () => notice(sentence(text))]);
  if (reply?.unread.length) notices.push([JSON.stringify(reply.unread), () => unreadNotice(reply.unread)]);
  const inScope = ({ name, kind }) => kind !== "live" && (!within || name === within || name.startsWith(`${within}/`));
  const files = reply ? (catalog.sources ?? []).filter(inScope) : [];
  const waiting = files.filter(isUnfinished).length;
  const unread = files.filter(({ state, progress, kind }) => {
    return ["failed", "partial"].includes(state) || (state === "paused" && kind !== "folder" && progress < 1);
  }).length;
  for (const [number, trouble] of [
    [waiting, `${waiting === 1 ? "is" : "are"} still being read`],
    [unread, `${unread === 1 ? "was" : "were"} not read in full`],
  ]) {
    if (number) notices.push([`${number} ${trouble}`, () => filesNotice(number, trouble)]);
  }
  reconcile(
    $("#notices"),
    notices,
    ([key]) => key,
    ([, create]) => create(),
  );
}
