// Trying a search, and seeing the passages with their scores.

import { request } from "../lib/api.js";
import { byId, counted, showText } from "../lib/dom.js";
import { announce } from "../lib/notify.js";
import { passageRow } from "./passages.js";

const form = byId("search");
let latest = null;

async function search() {
  const { query, collection, tag } = Object.fromEntries(new FormData(form));
  if (!query.trim()) return;
  const only = (value) => (value ? [value] : []);
  const asked = (latest = { query, collections: only(collection), tags: only(tag) });
  const { results, message } = await request("POST", form.dataset.api, asked).catch((error) => error);
  if (asked !== latest) return;
  const rows = (results ?? []).map((hit) => passageRow(hit, `Score ${hit.score.toFixed(2)}`));
  byId("found").replaceChildren(...rows);
  byId("nothing-found").hidden = results?.length !== 0;
  showText(byId("search-problem"), message ?? "");
  if (results) announce(`${counted(results.length, "passage")} found.`);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  search();
});
for (const select of form.querySelectorAll("select")) select.addEventListener("change", search);
