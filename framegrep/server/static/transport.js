// The player's buttons and keys.

import { $, setText } from "./dom.js";
import { clock } from "./format.js";

const SKIP = 5; // seconds

const [view, video] = [$("#player"), $("#stage video")];

const setIcon = (button, name) => {
  const use = $("use", button);
  if (use.getAttribute("href") !== `#${name}-icon`) use.setAttribute("href", `#${name}-icon`);
};

export const showClock = (time) => setText($("#clock"), clock(time, { precise: true }));

export function showTransport({ time, playing }, [previousHit, nextHit]) {
  showClock(time);
  $("#play").ariaLabel = playing ? "Pause" : "Play";
  setIcon($("#play"), playing ? "pause" : "play");
  // Not `disabled`, which would drop the focus on reaching the last hit.
  $("#previous-hit").ariaDisabled = String(!previousHit);
  $("#next-hit").ariaDisabled = String(!nextHit);
}

function toggleSound() {
  video.muted = !video.muted;
  $("#mute").ariaPressed = String(video.muted);
  setIcon($("#mute"), video.muted ? "muted" : "sound");
}

export function onTransport(commands) {
  const moving =
    (command) =>
    (...given) =>
      view.dataset.kind === "image" || command(...given);
  const [toggle, step, skip] = [commands.toggle, commands.step, commands.skip].map(moving);
  const clicks = {
    "#play": toggle,
    "#stage video": toggle,
    "#previous-frame": () => step(-1),
    "#next-frame": () => step(1),
    "#previous-hit": () => commands.hit(-1),
    "#next-hit": () => commands.hit(1),
    "#mute": toggleSound,
  };
  for (const [selector, command] of Object.entries(clicks)) $(selector).addEventListener("click", () => command());

  const arrow = (direction) => (event) => (event.shiftKey ? skip(direction * SKIP) : step(direction, event.repeat));
  const keys = {
    " ": toggle,
    k: toggle,
    arrowleft: arrow(-1),
    arrowright: arrow(1),
    ",": arrow(-1),
    ".": arrow(1),
    p: () => commands.hit(-1),
    n: () => commands.hit(1),
    m: toggleSound,
    escape: () => $("#back").click(),
  };
  addEventListener("keydown", (event) => {
    const command = keys[event.key?.toLowerCase()];
    const taken = event.target.closest(`input:not([type=range]), dialog${event.key === " " ? ", button" : ""}`);
    if (view.hidden || !command || taken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    command(event);
  });
}
