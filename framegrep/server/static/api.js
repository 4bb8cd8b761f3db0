// Talking to the server. URLs are relative, so that the page also works under a proxy's sub-path.

import { askForToken } from "./token.js";

const UNREACHABLE = "framegrep cannot be reached. Check that it is running, then try again.";
// Messages begin with the parameter at fault. These names mean nothing to someone who sees only the page.
const PARAMETER = /^(q|query|url|name|source|sighting|t|start|end|id): /;

export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

export const wasAborted = (error) => error.name === "AbortError";

export function queryString(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== "" && value !== null && value !== undefined);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const apiUrl = (route, parameters = {}) => `api/${route}${queryString(parameters)}`;

async function attempt(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw wasAborted(error) ? error : new ApiError(UNREACHABLE);
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  throw new ApiError(
    reply.error?.replace(PARAMETER, "") ?? `The server answered with status ${response.status}. Try again.`,
    response.status,
  );
}

const withBody = (method, body) => ({
  method,
  ...(body && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }),
});

let signIns = 0;

async function signIn(token) {
  await attempt(apiUrl("session"), withBody("POST", { token }));
  // A browser that drops the cookie would otherwise be asked again and again, without a word.
  await attempt(apiUrl("alerts", { limit: 1 })).catch(() => {
    throw new ApiError("The token is right, but the browser did not keep it. Allow cookies for this site.");
  });
  signIns += 1;
}

/** A request that needs a token waits until one has been given, and is then made again. */
export async function request(url, options) {
  for (;;) {
    const before = signIns;
    try {
      return await attempt(url, options);
    } catch (error) {
      if (error.status !== 401) throw error;
      if (signIns === before) await askForToken(signIn);
    }
  }
}

export async function get(route, parameters, signal) {
  return (await request(apiUrl(route, parameters), { signal })).json();
}

export const send = (method, route, parameters, body) => request(apiUrl(route, parameters), withBody(method, body));

/** The frame shown at `t`: its JPEG, when it and the next one begin, and the size that boxes refer to. */
export async function getFrame(source, t, width, signal) {
  const response = await request(apiUrl("frame", { source, t, width }), { signal });
  const header = (name) => response.headers.get(`X-Frame-${name}`);
  const [time, size] = [Number(header("Time")), header("Size").split(",").map(Number)];
  return { time, end: Math.max(Number(header("End")), time), size, blob: await response.blob() };
}

/** Keeps one job of a kind going: each call aborts the last one's signal, and gives a new one. */
export function superseding() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
