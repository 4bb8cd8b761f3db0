// The connection that alerts arrive on. It always asks for what came after the last one, so none is missed.

import { get } from "./api.js";

const HISTORY = 200;
const [FIRST_RETRY_MS, LAST_RETRY_MS] = [500, 5000];
const [CHECK_MS, ANSWER_MS] = [10000, 8000];

export const storedAlerts = (limit = HISTORY, signal) => get("alerts", { limit }, signal);

/** `earlier` gets the stored alerts, `arrived` each new one, and `connected` true or false. */
export function followAlerts({ earlier, arrived, connected }) {
  let [last, socket, timer, pause, waiting] = [null, null, 0, FIRST_RETRY_MS, false];

  function lost() {
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
    }
    socket = null;
    connected(false);
    clearTimeout(timer);
    timer = setTimeout(connect, pause);
    waiting = true;
    pause = Math.min(2 * pause, LAST_RETRY_MS);
  }

  async function connect() {
    clearTimeout(timer);
    waiting = false;
    try {
      // A websocket cannot tell why it was refused. This request can, and asks for the token if one is needed.
      const stored = await storedAlerts(last === null ? HISTORY : 1);
      if (last === null) {
        last = stored.last ?? 0;
        earlier(stored.alerts);
      } else if (stored.last < last) {
        last = null; // the server has another database now
        return connect();
      }
    } catch {
      return lost();
    }
    const url = new URL(`ws/alerts?since=${last}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    socket = new WebSocket(url);
    socket.onclose = lost;
    socket.onopen = () => {
      pause = FIRST_RETRY_MS;
      connected(true);
      timer = setTimeout(check, CHECK_MS, socket, last);
    };
    socket.onmessage = ({ data }) => {
      const alert = JSON.parse(data);
      if (!(alert.id > last)) return;
      last = alert.id;
      arrived(alert);
    };
  }

  /** After a sleep or a change of network, a socket can be dead without ever closing. */
  async function check(checked, due) {
    const stored = await storedAlerts(1, AbortSignal.timeout(ANSWER_MS)).catch(() => null);
    if (checked !== socket) return;
    if (!stored || last < due) lost();
    else timer = setTimeout(check, CHECK_MS, checked, stored.alerts.at(-1)?.id ?? 0);
  }

  addEventListener("online", () => waiting && connect());
  connect();
}
