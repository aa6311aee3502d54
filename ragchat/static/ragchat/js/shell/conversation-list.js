// The sidebar's conversations, newest first, under headings by date.

import { getPage } from "../lib/api.js";
import { byId, fromTemplate, setChildren, showText } from "../lib/dom.js";

const DAY_MS = 86_400_000;
const { api, home } = byId("history").dataset;

let conversations = [];
let next = null;
let pagesShown = 1;
let latestRefresh = 0;
const items = new Map();
const groups = new Map();

export const conversationApi = (id) => `${api}${id}/`;
export const conversationPath = (id) => (id ? `${home}c/${id}/` : home);
export const currentId = () => location.pathname.match(/\/c\/([0-9a-f-]{36})\/$/)?.[1] ?? null;
export const titleOf = (id) => conversations.find((each) => each.id === id)?.title || "New chat";

export async function refreshConversations() {
  const refresh = ++latestRefresh;
  const pages = [];
  try {
    for (let url = api; url && pages.length < pagesShown; url = pages.at(-1).next) {
      pages.push(await getPage(url));
    }
  } catch (error) {
    if (error.status === 401 || conversations.length) return;
    return showText(byId("history-note"), "Your conversations could not be loaded.");
  }
  if (refresh !== latestRefresh) return;
  conversations = pages.flatMap((page) => page.results);
  next = pages.at(-1).next;
  showText(byId("history-note"), conversations.length ? "" : "Your conversations will appear here.");
  showConversations();
}

export function showConversations() {
  const byLabel = new Map();
  for (const conversation of conversations) {
    const label = dateLabel(new Date(conversation.updated_at));
    if (!byLabel.has(label)) byLabel.set(label, []);
    byLabel.get(label).push(itemFor(conversation.id));
  }
  const sections = [...byLabel].map(([label, members]) => groupFor(label, members));
  setChildren(byId("history-groups"), sections);
  byId("history-more").hidden = !next;
  const isListed = conversations.some(({ id }) => id === currentId());
  byId("top-title").textContent = isListed ? titleOf(currentId()) : "ragchat";
}

function itemFor(id) {
  if (!items.has(id)) items.set(id, fromTemplate("conversation-template"));
  const item = items.get(id);
  const link = item.querySelector("a");
  const title = titleOf(id);
  item.dataset.id = id;
  link.href = conversationPath(id);
  link.title = link.firstElementChild.textContent = title;
  link.ariaCurrent = id === currentId() ? "page" : null;
  item.querySelector("button").ariaLabel = `Options for ${title}`;
  return item;
}

function groupFor(label, members) {
  if (!groups.has(label)) {
    const group = document.createElement("section");
    group.append(document.createElement("h2"), document.createElement("ul"));
    group.firstChild.textContent = label;
    groups.set(label, group);
  }
  setChildren(groups.get(label).lastChild, members);
  return groups.get(label);
}

function dateLabel(date) {
  const midnight = (moment) => new Date(moment).setHours(0, 0, 0, 0);
  // Rounded, because a day on which the clocks change is not 24 hours long.
  const days = Math.round((midnight(Date.now()) - midnight(date)) / DAY_MS);
  if (days <= 0) return "Today";
  if (days === 1) return "Yesterday";
  if (days <= 7) return "Previous 7 days";
  if (days <= 30) return "Previous 30 days";
  return date.toLocaleDateString("en", { month: "long", year: "numeric" });
}

byId("history-more").addEventListener("click", async () => {
  const shown = conversations.length;
  pagesShown += 1;
  await refreshConversations();
  items.get(conversations[shown]?.id)?.querySelector("a").focus();
});

document.addEventListener("signed-out", () => {
  [conversations, next] = [[], null];
  showConversations();
});
