// Asks before a form that says so is sent, and goes to the first field that is wrong.

import { confirmAction } from "../lib/dialogs.js";

for (const form of document.querySelectorAll("form[data-confirm]")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    confirmAction({
      title: form.dataset.confirm,
      text: form.dataset.confirmText,
      label: form.querySelector("button").textContent,
      action: () => form.submit(),
    });
  });
}

document.querySelector("[aria-invalid=true]")?.focus();
