// The steps that an answer took with its tools, and approving the ones that wait.

import { request } from "../lib/api.js";
import { byId, fromTemplate, setChildren, showText } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import { currentId } from "../shell/addresses.js";

const OWN = {
  search_documents: "Searched the documents",
  read_document: "Read a document",
  list_documents: "Listed the documents",
  query_table: "Worked through a table",
  search_memory: "Searched your memory",
};
const STATES = {
  waiting: "Needs your approval",
  running: "Running…",
  done: "",
  failed: "Failed",
  denied: "Not allowed",
  stopped: "Stopped",
};

export function showSteps(list, turn) {
  const items = (turn.steps ?? []).map((step, index) => {
    const item = list.children[index] ?? newItem(list, step.number);
    if (item.dataset.shown !== JSON.stringify(step)) fill(item, step);
    return item;
  });
  list.dataset.turn = turn.id;
  setChildren(list, items);
  list.hidden = !items.length;
}

function newItem(list, number) {
  const item = fromTemplate("step-template");
  for (const button of item.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const url = `${byId("main").dataset.api}${currentId()}/turns/${list.dataset.turn}/approval/`;
      item.querySelector("summary").focus();
      const decision = { step: number, approve: button.value === "yes" };
      request("POST", url, decision).catch((error) => toast(error.message));
    });
  }
  return item;
}

function fill(item, step) {
  const isWaiting = step.status === "waiting";
  const details = item.querySelector("details");
  const name = step.server ? `${step.tool} on ${step.server}` : (OWN[step.tool] ?? "An unknown tool");
  if (isWaiting || item.dataset.status === "waiting") details.open = isWaiting;
  item.dataset.shown = JSON.stringify(step);
  item.dataset.status = step.status;
  item.querySelector("[data-name]").textContent = name;
  showText(item.querySelector(".badge"), STATES[step.status]);
  // Characters that take no space could hide from whoever approves.
  item.querySelector("[data-arguments]").textContent = JSON.stringify(step.arguments, null, 2).replace(
    /\p{Cf}/gu,
    (character) => `\\u{${character.codePointAt(0).toString(16)}}`,
  );
  showText(item.querySelector("[data-result]"), step.result);
  item.querySelector(".approval").hidden = !isWaiting;
  if (isWaiting) announce(`${name} needs your approval.`);
}
