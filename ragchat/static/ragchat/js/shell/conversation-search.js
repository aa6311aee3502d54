// Searching one's own conversations. What is found takes the place of the sidebar's lists.

import { request } from "../lib/api.js";
import { dayOf } from "../lib/dates.js";
import { byId, counted, fromTemplate, showText } from "../lib/dom.js";
import { announce } from "../lib/notify.js";
import { conversationsApi, turnPath } from "./addresses.js";

const PAUSE_MS = 250;
const box = byId("chat-search");
let latest = 0;
let timer;

async function searchConversations() {
  clearTimeout(timer);
  const [search, q] = [++latest, box.value.trim()];
  if (!q) return show(null, "");
  const url = `${conversationsApi}search/?${new URLSearchParams({ q })}`;
  const { results, message } = await request("GET", url).catch((error) => error);
  if (search !== latest) return;
  show(results ?? [], message ?? (results.length ? "" : "Nothing in your chats matches that."));
  return results;
}

function show(results, note) {
  byId("projects").hidden = byId("history").hidden = Boolean(results);
  byId("found-chats").hidden = !results;
  byId("found-chats-list").replaceChildren(...(results ?? []).map(itemFor));
  showText(byId("found-chats-note"), note);
}

function itemFor(result) {
  const item = fromTemplate("found-chat-template");
  const link = item.querySelector("a");
  const [title, snippet, when] = link.children;
  link.href = turnPath(result);
  title.textContent = result.title || "New chat";
  snippet.textContent = result.snippet;
  when.textContent = `${result.role === "user" ? "You" : "ragchat"} · ${dayOf(result.created_at)}`;
  if (result.off_branch) when.append(" · another branch");
  return item;
}

async function searchAndTell() {
  const results = await searchConversations();
  if (results) announce(`${counted(results.length, "message")} found.`);
}

function clear() {
  box.value = "";
  searchConversations();
}

box.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(searchAndTell, box.value ? PAUSE_MS : 0);
});

box.addEventListener("keydown", (event) => {
  if (event.key === "Enter") searchAndTell();
  if (event.key !== "Escape" || !box.value) return;
  // Or the same key would also close the drawer, or stop an answer.
  event.preventDefault();
  event.stopPropagation();
  clear();
});

// What was found must not outlast its erasure.
for (const name of ["conversation-cleared", "conversation-deleted"]) {
  document.addEventListener(name, searchConversations);
}
document.addEventListener("signed-out", clear);
