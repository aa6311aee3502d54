// The chat page: ties the address, the conversation and its views together.

import { DocumentList } from "../documents/list.js";
import { Uploader } from "../documents/uploader.js";
import { byId } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import {
  conversationPath,
  currentId,
  refreshConversations,
  showConversations,
} from "../shell/conversation-list.js";
import { closeDrawer } from "../shell/drawer.js";
import { focusComposer, giveBack, setBusy, showRefusal, startComposer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { followLatest } from "./scrolling.js";
import { showTurns, spokenAnswer } from "./transcript.js";

const UPLOADS_SHOWN = 50;

let conversation = null;

const view = {
  changed: draw,
  listChanged: refreshConversations,
  created: () => history.pushState(null, "", conversationPath(conversation.id)),
  ended(turn) {
    showRefusal("");
    announce(spokenAnswer(turn.id));
  },
  refused(reason, content) {
    showRefusal(reason);
    giveBack(content);
  },
  deleted() {
    toast("The conversation was deleted.");
    history.replaceState(null, "", conversationPath(null));
    open(null);
    refreshConversations();
  },
};

function open(id) {
  conversation?.close();
  conversation = new Conversation(id, byId("main").dataset, view);
  draw();
  showConversations();
  followLatest();
}

function draw() {
  const { turns, isLoaded, isBusy, isDisconnected } = conversation;
  byId("welcome").hidden = !isLoaded || turns.length > 0;
  byId("reconnecting").hidden = !isDisconnected;
  byId("main").classList.toggle("disconnected", isDisconnected);
  showTurns(turns, retry);
  setBusy(isBusy);
}

function ask(content) {
  conversation.ask(content);
  followLatest();
}

function retry() {
  showRefusal("");
  conversation.retry();
  focusComposer();
  followLatest();
}

function followAddress() {
  showRefusal("");
  if (!currentId() || currentId() !== conversation?.id) open(currentId());
}

function startUploader() {
  const welcome = byId("welcome");
  const list = new DocumentList((documents) => {
    const hasReady = documents.some(({ searchable }) => searchable);
    if (!hasReady || welcome.matches(".has-documents")) return;
    welcome.classList.add("has-documents");
    if (!document.querySelector("dialog[open]")) focusComposer();
  });
  const uploaded = [];
  new Uploader(({ id }) => {
    uploaded.push(["id", id]);
    list.filter(uploaded.slice(-UPLOADS_SHOWN));
  });
  // After a reload, a first document that is still being read must not seem lost.
  if (!welcome.matches(".has-documents")) list.filter([]);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-chat-link]");
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link.pathname !== location.pathname) history.pushState(null, "", link.href);
  closeDrawer();
  followAddress();
  focusComposer();
});

document.addEventListener("conversation-cleared", ({ detail: id }) => {
  if (id === conversation.id) conversation.load();
});

document.addEventListener("conversation-deleted", ({ detail: id }) => {
  if (id === conversation.id) view.deleted();
});

// What was said leaves the screen, since the next person at it may be someone else.
document.addEventListener("signed-out", () => {
  if (conversation.id) open(null);
});

addEventListener("popstate", followAddress);
addEventListener("online", () => conversation.reconnect());

startComposer({ onAsk: ask, onStop: () => conversation.stop() });
if (byId("uploader")) startUploader();
followAddress();
focusComposer();
