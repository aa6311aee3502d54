// Above the chat: whether it is temporary, which project it is in, and what it is limited to.

import { byId, counted } from "../lib/dom.js";
import { currentId, projectPath } from "../shell/addresses.js";
import { conversationById } from "../shell/conversation-list.js";
import { projectById } from "../shell/project-list.js";

const toggle = byId("temporary-toggle");
// The page says what it knows of the chat that it was opened at.
const { opened, openedTemporary } = toggle.dataset;
let started = opened ? { id: opened, temporary: openedTemporary === "True" } : {};

/** What a new chat will be. The address holds it, so that a reload cannot quietly undo it. */
export function newChatSetting() {
  const query = new URLSearchParams(location.search);
  return { temporary: query.has("temporary"), project: query.get("project") };
}

/** The sidebar learns of a new conversation only a moment later. */
export function noteStarted(conversation) {
  started = conversation;
}

function settingOf(id) {
  if (!id) return newChatSetting();
  return conversationById(id) ?? (started.id === id ? started : {});
}

/** True until it is known not to be. */
export const mayBeTemporary = () => settingOf(currentId()).temporary ?? true;

export function showSetting() {
  const id = currentId();
  const { temporary = false, project: projectId, limited_to: chosen = [] } = settingOf(id);
  const project = projectById(projectId);
  byId("main").classList.toggle("temporary", temporary);
  toggle.hidden = Boolean(id);
  for (const options of document.querySelectorAll(".chat-options")) [options.hidden, options.dataset.id] = [!id, id];
  toggle.ariaPressed = temporary;
  byId("temporary-mark").hidden = !id || !temporary;
  const limit = byId("limit-mark").querySelector("a");
  byId("limit-mark").hidden = !chosen.length;
  limit.href = `${limit.dataset.library}?chat=${id}`;
  limit.textContent = `Limited to ${counted(chosen.length, "choice")} from the Library`;
  byId("main").classList.toggle("in-project", Boolean(project));
  byId("project-mark").hidden = !project;
  if (project) byId("project-mark").querySelector("a").href = projectPath(projectId);
  byId("project-mark").querySelector("bdi").textContent = project?.name ?? "";
  byId("project-mark").querySelector("[data-own-memory]").hidden = !project?.own_memory;
}

function setInAddress(name, isSet) {
  const url = new URL(location);
  if (isSet) url.searchParams.set(name, "true");
  else url.searchParams.delete(name);
  history.replaceState(null, "", url);
  showSetting();
}

toggle.addEventListener("click", () => setInAddress("temporary", !newChatSetting().temporary));
document.addEventListener("conversations-shown", showSetting);

document.addEventListener("project-deleted", ({ detail: id }) => {
  if (id === newChatSetting().project) setInAddress("project", false);
});
