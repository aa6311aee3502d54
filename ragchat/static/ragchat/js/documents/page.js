// The Documents page.

import { getAll, request } from "../lib/api.js";
import { confirmAction, runDialog } from "../lib/dialogs.js";
import { byId, counted, showText } from "../lib/dom.js";
import { toast } from "../lib/notify.js";
import { showWithholding } from "./answers.js";
import { DocumentList } from "./list.js";
import { viewPassages } from "./passages.js";
import { sendFile, Uploader } from "./uploader.js";

const filters = byId("filters");
const list = new DocumentList(showProgress, { view: viewPassages, edit, replace, release });

const chosenFilters = () => [...new FormData(filters)].filter(([, value]) => value.trim());
const applyFilters = () => list.filter(chosenFilters());
const number = (count) => count.toLocaleString("en");

async function showProgress(documents) {
  const { ready, pending, failed, held, reembedding } = await request("GET", byId("totals").dataset.api);
  const total = ready + pending + failed;
  const parts = [
    total && counted(total, "document"),
    pending && `${number(pending)} in progress`,
    failed && `${number(failed)} failed`,
    held && `${number(held)} held from members`,
  ];
  showText(byId("totals"), parts.filter(Boolean).join(" · "));
  const nothing = total
    ? "No documents match."
    : "No documents yet. Add one, and people can ask about it as soon as it is ready.";
  showText(byId("no-documents"), documents.length ? "" : nothing);
  filters.hidden = !total && !chosenFilters().length && !byId("upload-collection");
  byId("retry-all").hidden = failed < 2;
  showReembedding(reembedding);
  return pending > 0 || Boolean(reembedding);
}

function showReembedding(progress) {
  byId("reembedding").hidden = !progress;
  if (!progress) return;
  const [line, bar] = byId("reembedding").children;
  line.textContent =
    `Re-indexing for the new embedder: ${number(progress.done)} of ` +
    `${counted(progress.total, "document")} done. Search keeps working meanwhile.`;
  Object.assign(bar, { max: progress.total, value: progress.done });
}

async function edit(state, url) {
  const [collection, tags] = [byId("filing-collection"), byId("filing-tags")];
  byId("filing-title").textContent = state.filename;
  collection.value = state.collection;
  tags.value = state.tags.join(", ");
  collection.onchange = () => showFilingReaders(url);
  showFilingReaders(url);
  const life = Object.entries({ owner: "filing-owner", review_on: "filing-review", expires_on: "filing-expiry" });
  for (const [name, id] of life) byId(id).value = state[name] ?? "";
  const shown = new Map(life.map(([, id]) => [id, byId(id).value]));
  const save = () => {
    const changed = life.filter(([, id]) => byId(id).value !== shown.get(id));
    const dated = Object.fromEntries(changed.map(([name, id]) => [name, byId(id).value || null]));
    return request("PATCH", url, { collection: collection.value || undefined, tags: tags.value.split(","), ...dated });
  };
  if (await runDialog(byId("filing-dialog"), save)) await refreshTags();
}

function showFilingReaders(url) {
  const { value, selectedOptions } = byId("filing-collection");
  const readers = selectedOptions[0]?.dataset.readers;
  showWithholding(byId("filing-withholding"), value && `${url}withholding/?collection=${value}`);
  showText(byId("filing-readers"), readers ? `${readers} can get answers from it.` : "");
}

async function refreshTags() {
  const select = filters.elements.tag;
  const chosen = select.value;
  const tags = await getAll(filters.dataset.tags);
  const options = tags.map(({ name }) => new Option(name, name, false, name === chosen));
  select.replaceChildren(select.options[0], ...options);
  if (select.value !== chosen) applyFilters();
}

async function replace({ filename }, url) {
  const input = byId("replacement");
  input.value = "";
  input.click();
  await new Promise((resolve) => (input.onchange = input.oncancel = resolve));
  const [file] = input.files;
  if (!file) return;
  const folder = filename.slice(0, filename.lastIndexOf("/") + 1);
  toast("Uploading…");
  const { status } = await sendFile(`${url}replace/`, { name: folder + file.name, file });
  toast(status === 202 ? "The new version replaces the old once it is ready." : "That file is unchanged.");
}

function release({ filename, released, warning }, url) {
  const action = () => request("PATCH", url, { released: !released });
  if (released) return action();
  return confirmAction({
    title: "Release the original file?",
    text:
      `Everyone who can read “${filename}” will be able to download it, with all that is hidden in it. ` +
      `Answers still leave that out. ${warning}`,
    label: "Release",
    action,
  });
}

function showUploadReaders() {
  byId("upload-readers").textContent = byId("upload-collection").selectedOptions[0].dataset.readers;
}

/** Someone who is looking at a collection means to add to it, not to the one that everyone reads. */
function followFilter() {
  byId("upload-collection").value = filters.elements.collection.value || byId("upload-collection").value;
  showUploadReaders();
}

function followChooser() {
  showUploadReaders();
  if (!filters.elements.collection.value) return;
  filters.elements.collection.value = byId("upload-collection").value;
  applyFilters();
}

if (byId("upload-collection")) {
  followFilter();
  addEventListener("pageshow", followFilter); // by then a browser has restored the choices
  filters.elements.collection.addEventListener("input", followFilter);
  byId("upload-collection").addEventListener("change", followChooser);
}
byId("retry-all").addEventListener("click", async ({ target }) => {
  await request("POST", target.dataset.api).catch((error) => toast(error.message));
  list.refresh();
});
filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
new Uploader(() => list.refresh());
applyFilters();
