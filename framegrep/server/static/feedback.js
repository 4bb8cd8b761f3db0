// Telling the user what is going on: empty and failed views, toasts, and forms that are being sent.

import { $, html, icon, setText } from "./dom.js";
import { sentence } from "./format.js";

const TOAST_MS = 5000;
let toastTimer;

export const emptyState = (symbol, title, advice, ...actions) =>
  html(
    "div",
    { class: "empty" },
    icon(symbol),
    html("h2", {}, title),
    html("p", {}, advice),
    html("p", { class: "actions" }, actions),
  );

export const loadingState = (text) => html("p", { class: "empty loading" }, text);

export const action = (label, onclick) => html("button", { type: "button", onclick }, label);

export function errorState(title, error, ...actions) {
  const state = emptyState("warning", title, sentence(error.message), ...actions);
  state.setAttribute("role", "alert");
  return state;
}

export function toast(...content) {
  const holder = $("#toast");
  holder.replaceChildren(html("p", {}, content));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => holder.replaceChildren(), TOAST_MS);
}

export const toastError = (error) => toast(sentence(error.message));

/** Runs `send` on submit, once at a time, and shows its error in the form. A dialog closes when it succeeds. */
export function onSubmit(form, send) {
  const dialog = form.closest("dialog");
  $("[data-close]", form)?.addEventListener("click", () => dialog.close());
  form.addEventListener("reset", () => setText($(".error", form), ""));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    setText($(".error", form), "");
    try {
      await send(Object.fromEntries(new FormData(form)));
      dialog?.close();
    } catch (error) {
      setText($(".error", form), sentence(error.message));
    } finally {
      form.ariaBusy = null;
    }
  });
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Over plain HTTP to another machine there is no clipboard object.
    const [field, focused] = [html("textarea", { class: "unseen" }, text), document.activeElement];
    document.body.append(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    focused?.focus();
    if (!copied) return toast("The browser would not copy it. Select it and copy it by hand.");
  }
  toast("Copied.");
}
