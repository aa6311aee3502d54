// The sidebar's projects, each of which opens to show its conversations.

import { getAll } from "../lib/api.js";
import { byId, fromTemplate, setChildren } from "../lib/dom.js";
import { conversationPath, conversationsApi, projectPath } from "./addresses.js";

export const projectsApi = byId("projects").dataset.api;

let projects = [];
const opened = new Set();
const items = new Map();

export const allProjects = () => projects;
export const projectById = (id) => projects.find((project) => project.id === id);
export const setProjectOpen = (id, isOpen) => (isOpen ? opened.add(id) : opened.delete(id));

/** The projects, and all the conversations of those that are open, however old. */
export async function loadProjects() {
  const loaded = await getAll(projectsApi);
  const open = loaded.filter(({ id }) => opened.has(id));
  const lists = await Promise.all(open.map(({ id }) => getAll(`${conversationsApi}?project=${id}`)));
  return { projects: loaded, members: lists.flat() };
}

export function setProjects(loaded) {
  projects = loaded.toSorted((a, b) => a.name.localeCompare(b.name));
}

/** `itemsIn` gives the elements of a project's conversations. */
export function showProjects(itemsIn) {
  const shown = projects.map((project) => itemFor(project, itemsIn(project.id)));
  setChildren(byId("project-list"), shown);
  byId("move-conversation").hidden = !projects.length;
}

function itemFor({ id, name, own_memory }, members) {
  if (!items.has(id)) items.set(id, fromTemplate("project-template"));
  const item = items.get(id);
  const [toggle, options] = item.querySelector(".history-item").children;
  item.dataset.id = id;
  toggle.title = toggle.querySelector(".truncate").textContent = name;
  toggle.ariaExpanded = opened.has(id);
  toggle.querySelector(".mark").hidden = !own_memory;
  options.ariaLabel = `Options for the project ${name}`;
  item.querySelector(".project-body").hidden = !opened.has(id);
  const page = item.querySelector("[data-page]");
  page.href = projectPath(id);
  page.ariaLabel = `Files and instructions of ${name}`;
  page.ariaCurrent = location.pathname === page.pathname ? "page" : null;
  const start = item.querySelector("[data-start]");
  start.href = `${conversationPath(null)}?project=${id}`;
  start.ariaLabel = `Start a chat in ${name}`;
  setChildren(item.querySelector("ul"), members);
  return item;
}
