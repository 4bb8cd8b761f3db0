// The list of alerts, and calling attention to new ones from the other views.

import { followAlerts, storedAlerts } from "./alert-feed.js";
import { catalog, onCatalog, refreshCatalog } from "./catalog.js";
import { $, html, reconcile, setText } from "./dom.js";
import { toast } from "./feedback.js";
import { shortName } from "./format.js";
import { hitCard, playerHref, SURE, textOf } from "./hit.js";
import { refreshWatches } from "./watches.js";

const BATCH = 20;
const KEPT = 10000;
const GRACE_MS = 1500; // a connection that is back within this time is not worth a banner

const panel = $("#alerts");
let alerts = []; // oldest first
let names = new Set(); // of the sources, when they were last listed
let [listed, unseen, storedUntil, drawing, banner, wasLost] = [BATCH, 0, 0, 0, 0, false];

/** The search that finds an alert's hit again, in the player. */
const searchOf = ({ query, score }) => ({
  view: "live",
  q: query,
  min_score: score < SURE ? Math.floor(score * 10) / 10 : "",
});

function card(alert) {
  const row = hitCard(alert, searchOf(alert));
  row.classList.toggle("fresh", alert.id > storedUntil);
  return row;
}

function render() {
  drawing = 0;
  reconcile($("ol", panel), alerts.slice(-listed).reverse(), ({ id, source }) => `${id} ${source}`, card);
  $(".hint", panel).hidden = alerts.length > 0;
  $("footer", panel).hidden = alerts.length <= listed;
}

function showUnseen() {
  $("#unseen").hidden = !unseen;
  $("#unseen").replaceChildren(unseen > 99 ? "99+" : unseen, html("span", { class: "unseen" }, " new alerts"));
  document.title = document.title.replace(/^(● )?/, unseen ? "● " : "");
}

export function markAlertsSeen() {
  if (!$("#live").hidden && !document.hidden) unseen = 0;
  showUnseen();
}

function arrived(alert) {
  if (alerts.push(alert) > KEPT) alerts.shift();
  drawing ||= setTimeout(render); // catching up brings many at once
  unseen += 1;
  markAlertsSeen();
  const where = ` on ${shortName(alert.source)}`;
  if ($("#live").hidden)
    toast("Alert: ", html("a", { href: playerHref(alert, searchOf(alert)) }, textOf(alert)), where);
  else setText($("#announcement"), `Alert: ${textOf(alert)}${where}`);
}

function connected(isUp) {
  setText($("#connection"), isUp ? "Connected" : "Reconnecting");
  $("#connection").dataset.tone = isUp ? "good" : "bad";
  if (isUp) {
    clearTimeout(banner);
    $("#offline").hidden = true;
    if (wasLost) Promise.all([refreshCatalog(), refreshWatches()]);
  } else if (!wasLost) banner = setTimeout(() => ($("#offline").hidden = false), GRACE_MS);
  wasLost = !isUp;
}

function earlier(stored) {
  [alerts, storedUntil] = [stored, stored.at(-1)?.id ?? 0];
  $("ol", panel).replaceChildren();
  render();
}

/** When a name is gone from the sources, its alerts become what the server now has of them, which may be nothing. */
async function followSources() {
  const before = names;
  names = new Set(catalog.sources?.map((source) => source.name));
  const isStale = ({ source }) => before.has(source) && !names.has(source);
  if (!alerts.some(isStale)) return;
  const stored = await storedAlerts().catch(() => null);
  if (!stored) return (names = names.union(before)); // to try again next time
  alerts = alerts.flatMap((alert) => (isStale(alert) ? stored.alerts.filter(({ id }) => id === alert.id) : alert));
  render();
}

export const startAlerts = () => followAlerts({ earlier, arrived, connected });

$("footer button", panel).addEventListener("click", () => {
  listed += BATCH;
  render();
  $("a", $("ol", panel).children[listed - BATCH]).focus();
});
onCatalog(followSources);
document.addEventListener("visibilitychange", markAlertsSeen);
