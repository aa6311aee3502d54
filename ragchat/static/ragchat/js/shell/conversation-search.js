// Searching one's own conversations. What is found takes the place of the sidebar's lists.

import { getPage } from "../lib/api.js";
import { dayOf } from "../lib/dates.js";
import { byId, counted, fromTemplate, showText } from "../lib/dom.js";
import { announce } from "../lib/notify.js";
import { conversationPath, conversationsApi, turnPath } from "./addresses.js";

const PAUSE_MS = 250;
const SPEAKERS = { user: "You", assistant: "ragchat" };
const box = byId("chat-search");
const [list, more] = [byId("found-chats-list"), byId("found-chats-more")];
let pagesShown = 1;
let latest = 0;
let timer;

async function searchConversations() {
  clearTimeout(timer);
  const [search, q] = [++latest, box.value.trim()];
  if (!q) return show(null, "");
  const { results, next, message } = await loadPages(q).catch((error) => error);
  if (search !== latest) return;
  show(results ?? [], message ?? (results.length ? "" : "Nothing in your chats matches that."), next);
  return results;
}

async function loadPages(q) {
  const results = [];
  let next = `${conversationsApi}search/?${new URLSearchParams({ q })}`;
  for (let count = 0; next && count < pagesShown; count += 1) {
    const page = await getPage(next);
    results.push(...page.results);
    next = page.next;
  }
  return { results, next };
}

function show(results, note, next) {
  byId("projects").hidden = byId("history").hidden = Boolean(results);
  byId("found-chats").hidden = !results;
  list.replaceChildren(...(results ?? []).map(itemFor));
  showText(byId("found-chats-note"), note);
  more.hidden = !next;
}

function itemFor(result) {
  const item = fromTemplate("found-chat-template");
  const link = item.querySelector("a");
  const [title, snippet, when] = link.children;
  item.dataset.id = result.conversation;
  link.href = result.turn ? turnPath(result) : conversationPath(result.conversation);
  title.textContent = result.title || "New chat";
  item.querySelector("button").ariaLabel = `Options for ${title.textContent}`;
  snippet.textContent = result.snippet;
  when.textContent = `${SPEAKERS[result.role] ?? "No messages"} · ${dayOf(result.created_at)}`;
  if (result.off_branch) when.append(" · another branch");
  return item;
}

async function searchAndTell() {
  pagesShown = 1;
  const results = await searchConversations();
  if (results) announce(`${counted(results.length, "message")} found${more.hidden ? "" : ", and there are more"}.`);
}

more.addEventListener("click", async () => {
  const shown = list.children.length;
  pagesShown += 1;
  await searchConversations();
  list.children[shown]?.querySelector("a").focus();
});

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
for (const name of ["conversation-cleared", "conversation-deleted", "conversation-renamed"]) {
  document.addEventListener(name, searchConversations);
}
document.addEventListener("signed-out", clear);
