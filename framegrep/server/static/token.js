// Asking for the access token. The server keeps it in a cookie that scripts cannot read.

import { $ } from "./dom.js";
import { onSubmit } from "./feedback.js";

const dialog = $("#token-dialog");
const form = $("form", dialog);
let asking = null;

onSubmit(form, async ({ token }) => {
  try {
    await asking.signIn(token.trim());
  } catch (error) {
    form.elements.token.select();
    throw error.status === 401 ? new Error("That token is not right. Check it and try again.") : error;
  }
  asking.resolve();
  asking = null;
  form.reset();
});

// Nothing works without the token, and some browsers let Escape close any dialog.
dialog.addEventListener("close", () => asking && dialog.showModal());

/** Resolves once `signIn` has accepted a token. Requests that fail together share one question. */
export function askForToken(signIn) {
  if (!asking) {
    asking = { signIn, ...Promise.withResolvers() };
    dialog.showModal();
  }
  return asking.promise;
}
