// Asks before a group is deleted.

import { confirmAction } from "./lib/dialogs.js";

for (const form of document.querySelectorAll("[data-delete-group]")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    confirmAction({
      title: "Delete this group?",
      text:
        `The people in “${form.dataset.deleteGroup}” lose the access that it gave them. ` +
        "Its collections stay restricted.",
      label: "Delete",
      action: () => form.submit(),
    });
  });
}
