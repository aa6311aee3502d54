// The sidebar's conversations, newest first: pinned, under their projects, or under headings by date.

import { getAll, getPage, request } from "../lib/api.js";
import { byId, fromTemplate, setChildren, showText } from "../lib/dom.js";
import { conversationApi, conversationPath, conversationsApi, currentId } from "./addresses.js";
import { loadProjects, setProjectOpen, setProjects, showProjects } from "./project-list.js";

const DAY_MS = 86_400_000;

let conversations = [];
let known = new Map(); // those, and others that are open, pinned or in an open project
let lookedUp = null;
let revealed = null;
let next = null;
let pagesShown = 1;
let latestRefresh = 0;
const items = new Map();
const groups = new Map();

export const conversationById = (id) => known.get(id) ?? (lookedUp?.id === id ? lookedUp : undefined);
export const titleOf = (id) => conversationById(id)?.title || "New chat";

/** For one that a search found, which may be too old to be listed. */
export async function lookUp(id) {
  if (!known.has(id)) lookedUp = await request("GET", conversationApi(id));
  return conversationById(id);
}

export async function refreshConversations() {
  const refresh = ++latestRefresh;
  let pages, projects, members, pinned;
  try {
    [pages, { projects, members }] = await Promise.all([loadPages(), loadProjects()]);
    pinned = pages.at(-1).next ? await getAll(`${conversationsApi}?pinned=true`) : [];
  } catch (error) {
    if (error.status === 401 || conversations.length) return;
    return showText(byId("history-note"), "Your conversations could not be loaded.");
  }
  const listed = pages.flatMap((page) => page.results);
  const all = [...listed, ...members, ...pinned];
  if (currentId() && !all.some(({ id }) => id === currentId())) all.push(...(await loadCurrent()));
  if (refresh !== latestRefresh) return;
  conversations = listed.filter(({ project, pinned }) => !project && !pinned);
  known = new Map(all.map((conversation) => [conversation.id, conversation]));
  next = pages.at(-1).next;
  setProjects(projects);
  showText(byId("history-note"), all.length ? "" : "Your conversations will appear here.");
  document.dispatchEvent(new Event("conversations-loaded"));
  showConversations();
}

export function showConversations() {
  const current = known.get(currentId());
  // Only once, so that it can be closed again.
  if (current?.project && !current.pinned && revealed !== current.id) {
    revealed = current.id;
    setProjectOpen(current.project, true);
    refreshConversations();
  }
  const pinned = [...known.values()].filter((each) => each.pinned).map(itemFor);
  const byLabel = new Map(pinned.length ? [["Pinned", pinned]] : []);
  for (const conversation of conversations) {
    const label = dateLabel(new Date(conversation.updated_at));
    if (!byLabel.has(label)) byLabel.set(label, []);
    byLabel.get(label).push(itemFor(conversation));
  }
  const sections = [...byLabel].map(([label, members]) => groupFor(label, members));
  setChildren(byId("history-groups"), sections);
  showProjects((id) => [...known.values()].filter(({ project, pinned }) => project === id && !pinned).map(itemFor));
  byId("history-more").hidden = !next;
  byId("top-title").textContent = current ? titleOf(current.id) : byId("top-title").dataset.site;
  document.dispatchEvent(new Event("conversations-shown"));
}

async function loadPages() {
  const pages = [];
  for (let url = conversationsApi; url && pages.length < pagesShown; url = pages.at(-1).next) {
    pages.push(await getPage(url));
  }
  return pages;
}

const loadCurrent = () =>
  request("GET", conversationApi(currentId())).then((found) => [found], () => []);

function itemFor({ id, temporary, new_reply }) {
  if (!items.has(id)) items.set(id, fromTemplate("conversation-template"));
  const item = items.get(id);
  const link = item.querySelector("a");
  const title = titleOf(id);
  item.dataset.id = id;
  link.href = conversationPath(id);
  link.title = link.firstElementChild.textContent = title;
  link.querySelector(".mark").hidden = !temporary;
  if (id === currentId() && known.has(id)) known.get(id).new_reply = false;
  showText(link.querySelector(".new-reply"), new_reply && id !== currentId() ? "Reply" : "");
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
  [conversations, known, lookedUp, next] = [[], new Map(), null, null];
  setProjects([]);
  showConversations();
});
