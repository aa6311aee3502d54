// The chat page: ties the address, the conversation and its views together.

import { DocumentList } from "../documents/list.js";
import { Uploader } from "../documents/uploader.js";
import { watchForFiles } from "../files/attaching.js";
import { Attachments } from "../files/attachments.js";
import { byId } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import { conversationApi, conversationPath, currentId } from "../shell/addresses.js";
import { conversationById, refreshConversations, showConversations } from "../shell/conversation-list.js";
import { closeDrawer } from "../shell/drawer.js";
import { chosenAssistant, startAssistants, switched } from "./assistants.js";
import { focusComposer, giveBack, setBusy, setText, showRefusal, startComposer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { deleteQuestion } from "./deleting.js";
import { moveDraft, showDraft } from "./draft.js";
import "./first-choice.js";
import { forgetNotes, noteLearned } from "./memory-notes.js";
import { followLatest, reveal } from "./scrolling.js";
import { newChatSetting, noteStarted, showSetting } from "./setting.js";
import "./shortcuts.js";
import { resumeEditing, showTurns, spokenAnswer } from "./transcript.js";
import { showBranch, startVersions } from "./versions.js";

const UPLOADS_SHOWN = 50;

let conversation = null;
let attachments = null;
let waiting = null; // stands for the question that is waiting for an upload
let wantedTurn = ""; // the element that the address names, until it has been shown

const view = {
  changed: draw,
  isServedBy: (turns) => !wantedTurn || turns.some(({ id }) => `turn-${id}` === wantedTurn),
  listChanged() {
    refreshConversations();
    attachments.refresh();
  },
  created(created) {
    history.pushState(null, "", conversationPath(created.id));
    noteStarted(created);
    moveDraft();
    showSetting();
  },
  learned(facts) {
    noteLearned(facts, conversation.id);
    conversation.load(); // a question asked from this page does not have its stored id yet
  },
  ended(turn) {
    showRefusal("");
    announce(spokenAnswer(turn.id));
  },
  refused(reason, { type, turn, content }) {
    if (type === "edit" && resumeEditing(turn, content, reason)) return;
    showRefusal(reason);
    giveBack(content);
  },
  deleted() {
    toast("The conversation was deleted.");
    leaveDeleted();
  },
};

function leaveDeleted() {
  conversation.close();
  setText("");
  history.replaceState(null, "", conversationPath(null));
  open(null);
  refreshConversations();
}

function open(id) {
  conversation?.close();
  attachments?.close();
  forgetNotes();
  showDraft();
  const opened = (conversation = new Conversation(id, byId("main").dataset, view));
  attachments = new Attachments({ api: () => opened.id && conversationApi(opened.id), focus: focusComposer });
  draw();
  showConversations();
  followLatest();
}

function draw() {
  const { turns, isLoaded, isBusy, isDisconnected } = conversation;
  byId("welcome").hidden = !isLoaded || turns.length > 0;
  byId("earlier").hidden = !conversation.hasEarlier;
  byId("reconnecting").hidden = !isDisconnected;
  byId("main").classList.toggle("disconnected", isDisconnected);
  showTurns(turns, isBusy, { retry, edit, remove });
  setBusy(isBusy);
  if (wantedTurn && byId(wantedTurn)) {
    reveal(byId(wantedTurn));
    wantedTurn = "";
  }
  byId("elsewhere").hidden = !wantedTurn || !isLoaded;
}

async function ask(content) {
  wantedTurn = "";
  await switched;
  if (attachments.isUploading) return askAfterUploads(content);
  conversation.ask(content, { ...newChatSetting(), assistant: chosenAssistant() });
  followLatest();
}

/** It waits in the box, as the chat's draft. Editing it, or leaving the chat, calls that off. */
async function askAfterUploads(content) {
  giveBack(content);
  const ours = (waiting = {});
  byId("waiting").hidden = false;
  const haveArrived = await attachments.arrived();
  if (waiting !== ours) return;
  stopWaiting();
  if (haveArrived) byId("composer").requestSubmit();
  else showRefusal("A file could not be attached, so your question has not been sent.");
}

function stopWaiting() {
  waiting = null;
  byId("waiting").hidden = true;
}

function attach(files) {
  const [opened, setting] = [conversation, { ...newChatSetting(), assistant: chosenAssistant() }];
  attachments.add(files, () => opened.start(setting));
  attachments.uploaded.then(refreshConversations);
  focusComposer();
}

const retry = (answerId) => branch(() => conversation.retry(answerId));
const edit = (questionId, content) => branch(() => conversation.edit(questionId, content));

async function branch(send) {
  wantedTurn = "";
  await switched;
  showRefusal("");
  send();
  focusComposer();
  followLatest();
}

// Following a link moves no branch by itself, since that changes what is remembered.
byId("show-elsewhere").addEventListener("click", async () => {
  if (!(await showBranch(conversation, wantedTurn.replace("turn-", "")))) wantedTurn = "";
});

byId("earlier").addEventListener("click", async () => {
  const first = `turn-${conversation.turns[0].id}`;
  if ((await conversation.loadEarlier()) && byId(first)) reveal(byId(first));
});

async function remove(questionId) {
  if (!(await deleteQuestion(conversation, questionId))) return;
  conversation.load();
  refreshConversations();
  focusComposer();
}

function followAddress() {
  showRefusal("");
  wantedTurn = location.hash.startsWith("#turn-") ? location.hash.slice(1) : "";
  if (!currentId() || currentId() !== conversation?.id) open(currentId());
  else if (wantedTurn) conversation.load();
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
  if (link.href !== location.href) history.pushState(null, "", link.href);
  closeDrawer();
  followAddress();
  if (currentId() && !conversationById(currentId())) refreshConversations();
  focusComposer();
});

document.addEventListener("conversation-cleared", ({ detail: id }) => {
  if (id === conversation.id) conversation.load();
});

document.addEventListener("conversation-deleted", ({ detail: id }) => {
  if (id === conversation.id) leaveDeleted();
});

// Answers that used it must stop showing it.
document.addEventListener("memory-erased", () => conversation.id && conversation.load());

document.addEventListener("project-deleted", ({ detail: id }) => {
  if (id === conversationById(conversation.id)?.project) leaveDeleted();
});

// What was said leaves the screen, since the next person at it may be someone else.
document.addEventListener("signed-out", () => {
  if (conversation.id) open(null);
  setText("");
});

byId("question").addEventListener("input", stopWaiting);
addEventListener("popstate", followAddress);
addEventListener("online", () => conversation.reconnect());

startComposer({ onAsk: ask, onStop: () => conversation.stop() });
startAssistants(ask);
startVersions(() => conversation);
watchForFiles(byId("composer"), attach);
if (byId("uploader")) startUploader();
followAddress();
focusComposer();
