// Making, changing and deleting collections.

import { request } from "../lib/api.js";
import { confirmAction, runDialog } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";
import { toast } from "../lib/notify.js";
import { showWithholding } from "./answers.js";

const { api } = byId("collections").dataset;
const dialog = byId("collection-dialog");
const form = dialog.querySelector("form");

/** With no id, makes a new one. */
function edit({ id, name = "", readers, groups = "", ...rest }) {
  const isDefault = "default" in rest;
  byId("collection-title").textContent = id ? "Edit this collection" : "New collection";
  byId("collection-name").value = name;
  byId("always-open").hidden = !isDefault;
  form.querySelector("fieldset").hidden = isDefault;
  for (const choice of form.elements.readers) choice.checked = choice.value === readers;
  for (const box of form.querySelectorAll("[name=groups]")) box.checked = groups.includes(box.value);
  form.querySelector("fieldset").onchange = () => showLoss(id);
  showLoss(null);
  const shown = JSON.stringify(chosenAccess());
  return runDialog(dialog, () => {
    // Or renaming it on a stale page would put back who could read it then.
    const access = id && JSON.stringify(chosenAccess()) === shown ? {} : chosenAccess();
    return request(id ? "PATCH" : "POST", id ? `${api}${id}/` : api, { name: byId("collection-name").value, ...access });
  });
}

function chosenAccess() {
  const restricted = form.elements.readers.value === "groups";
  return { restricted, groups: restricted ? new FormData(form).getAll("groups") : [] };
}

function showLoss(id) {
  const groups = new URLSearchParams(new FormData(form).getAll("groups").map((each) => ["group", each]));
  const restricts = id && form.elements.readers.value === "groups";
  showWithholding(byId("withholding"), restricts ? `${api}${id}/withholding/?${groups}` : "");
}

async function remove({ id, name }) {
  const { assistants, message } = await request("GET", `${api}${id}/dependents/`).catch((error) => error);
  if (!assistants) return toast(message);
  const names = new Intl.ListFormat("en-GB").format(assistants.map((each) => `“${each}”`));
  const warning =
    ` It is the only collection of the assistant${assistants.length > 1 ? "s" : ""} ${names}, ` +
    "which will find no documents until an admin chooses another.";
  return confirmAction({
    title: "Delete this collection?",
    text: `“${name}” is empty, so no document is lost.${names && warning}`,
    label: "Delete",
    action: () => request("DELETE", `${api}${id}/`),
  });
}

byId("collections").addEventListener("click", async ({ target }) => {
  const action = { edit, delete: remove }[target.closest("button")?.value];
  if (await action?.(target.closest("li").dataset)) location.reload();
});

byId("new-collection").addEventListener("click", async () => {
  if (await edit({})) location.reload();
});
