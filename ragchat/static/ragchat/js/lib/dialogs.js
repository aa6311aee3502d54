import { byId, showText } from "./dom.js";

/** Asks before something that cannot be undone. Resolves to whether it was done. */
export function confirmAction({ title, text, more = [], label, action }) {
  const dialog = byId("confirm-dialog");
  byId("confirm-title").textContent = title;
  byId("confirm-text").textContent = text;
  byId("confirm-more").replaceChildren(...more.filter(Boolean));
  dialog.querySelector("[type=submit]").textContent = label;
  // What was about to be erased must not linger in the page.
  return runDialog(dialog, action).finally(() => dialog.open || byId("confirm-more").replaceChildren());
}

/** Runs the action on submit. If it fails, the dialog stays open and says why. */
export function runDialog(dialog, action) {
  const problem = dialog.querySelector("[role=alert]");
  const submit = dialog.querySelector("[type=submit]");
  showText(problem, "");
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.querySelector("[data-cancel]").onclick = () => dialog.close();
    dialog.onclose = () => submit.disabled || resolve(false);
    dialog.querySelector("form").onsubmit = async (event) => {
      event.preventDefault();
      submit.disabled = true;
      try {
        await action();
        dialog.close();
        resolve(true);
      } catch (error) {
        showText(problem, error.message);
        if (!dialog.open) dialog.showModal();
      } finally {
        submit.disabled = false;
      }
    };
  });
}

/** Whether Escape already has a job. */
export const isOverlayOpen = () =>
  Boolean(document.querySelector("dialog[open], :popover-open"));
