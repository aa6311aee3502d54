// The Memory page: adding, correcting, pinning, approving and deleting facts.

import { request } from "../lib/api.js";
import { runDialog } from "../lib/dialogs.js";
import { byId, counted } from "../lib/dom.js";
import { confirmErasure } from "../lib/erasure.js";
import { announce, toast } from "../lib/notify.js";
import { allProjects } from "../shell/project-list.js";
import { startConsent } from "./consent.js";
import { confirmErasingMemory } from "./erasing.js";
import { isActive } from "./learning.js";
import { factApi, factById, refreshFacts, revealFact, rowOf, setDetails } from "./list.js";
import { unpickName } from "./names.js";
import { refreshPreview } from "./preview.js";
import { refreshRequests, startRequests } from "./requests.js";

const PAUSE_MS = 200;
// Learning runs in the background and tells this page nothing, so it looks a few times.
const LOOK_AGAIN_MS = [1000, 3000, 8000, 20_000, 60_000];
const { api } = byId("facts").dataset;
let searchTimer;
let linkedFact = location.hash.match(/^#fact-(.+)/)?.[1];

async function refresh() {
  refreshPreview();
  const [isShown] = await Promise.all([refreshFacts(), refreshRequests()]);
  if (!isShown || !linkedFact) return;
  revealFact(linkedFact);
  linkedFact = null;
}

const lookAgain = () => LOOK_AGAIN_MS.forEach((delay) => setTimeout(refresh, delay));

/** With no id, adds a new one. Resolves to the fact that was saved, if one was. */
async function write({ id, text = "" }) {
  const projects = id ? [] : allProjects().filter(({ own_memory }) => own_memory);
  const select = byId("fact-project");
  byId("fact-title").textContent = id ? "Correct this memory" : "Add a memory";
  byId("fact-text").value = text;
  byId("fact-kept").hidden = !id;
  select.replaceChildren(select.options[0], ...projects.map((each) => new Option(each.name, each.id)));
  select.value = "";
  select.parentElement.hidden = !projects.length;
  let saved;
  await runDialog(byId("fact-dialog"), async () => {
    const body = { text: byId("fact-text").value, ...(select.value && { project: select.value }) };
    if (body.text.trim() === text && id) return;
    saved = await request(id ? "PATCH" : "POST", id ? factApi(id) : api, body);
  });
  return saved;
}

async function remove({ id, text, status }) {
  const { history } = await request("GET", factApi(id));
  const earlier = status === "current" && history.findLast((fact) => fact.status === "superseded");
  const mayReturn = earlier && !earlier.expires_at;
  const after = mayReturn ? ` “${earlier.text}” may then hold again, but not if you corrected it by hand.` : "";
  return confirmErasure({
    url: factApi(id),
    title: "Delete this memory?",
    text: () => `“${text}” will be forgotten. This cannot be undone.${after}`,
    label: "Delete",
  });
}

const actions = {
  correct: write,
  approve: ({ id }) => request("PATCH", factApi(id), { approved: true }),
  pin: ({ id, pinned }) => request("PATCH", factApi(id), { pinned: !pinned }),
  delete: remove,
};

/** A row that has moved or gone has lost the focus. */
async function showResult(result, button) {
  await refresh();
  if (!result) return;
  announce(result.id ? "Saved." : "Deleted.");
  const target = button.checkVisibility() ? button : (rowOf(result.id) ?? byId("facts"));
  target.focus();
}

byId("facts").addEventListener("click", async ({ target }) => {
  const button = target.closest(".fact button");
  if (!button) return;
  const row = button.closest(".fact");
  if (button.value === "details") return setDetails(row, button.ariaExpanded === "false");
  const action = actions[button.value](factById(row.dataset.id));
  showResult(await action.catch((error) => toast(error.message)), button);
});

byId("add-fact").addEventListener("click", async () => {
  const saved = await write({});
  if (saved) {
    byId("fact-search").value = "";
    unpickName();
  }
  showResult(saved, byId("add-fact"));
});

byId("erase-facts").addEventListener("click", async () => {
  showResult(await confirmErasingMemory(api), byId("erase-facts"));
});

byId("read-again")?.addEventListener("click", async ({ currentTarget }) => {
  try {
    const { conversations } = await request("POST", currentTarget.dataset.api);
    if (!conversations) return toast("There is no conversation to read again.");
    toast(`Reading ${counted(conversations, "conversation")} again. What is found will appear here.`);
    lookAgain();
  } catch (error) {
    toast(error.message);
  }
});

byId("fact-search").addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(refreshFacts, PAUSE_MS);
});

for (const name of ["project-deleted", "conversation-deleted", "conversation-cleared"]) {
  document.addEventListener(name, refresh);
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refresh();
});

startRequests(refresh);

startConsent({
  changed(consent) {
    byId("add-fact").hidden = !isActive(consent);
    byId("preview").hidden = !isActive(consent);
    byId("reading")?.toggleAttribute("hidden", !isActive(consent));
    byId("erase-facts").hidden = consent.memory === "off";
    byId("facts").dataset.consent = consent.memory;
    refresh();
  },
  learning: lookAgain,
});
