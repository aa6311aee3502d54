// What shaped an answer: the search, the passages and the memories.

import { request } from "../lib/api.js";
import { dayOf } from "../lib/dates.js";
import { byId, counted, fromTemplate } from "../lib/dom.js";
import { conversationApi, currentId, turnPath } from "../shell/addresses.js";
import { conversationReason, memoryReason, passageReason } from "./reasons.js";

const TRACE_GONE = "The details of this search are no longer kept.";
const latest = new WeakMap();

export async function showWhy(panel, turn) {
  latest.set(panel, turn);
  const url = `${conversationApi(currentId())}turns/${turn.id}/trace/`;
  const { trace = {}, problem = "" } = await request("GET", url).then(
    (found) => ({ trace: found }),
    (error) => ({ problem: error.status === 404 ? TRACE_GONE : error.message }),
  );
  if (latest.get(panel) !== turn) return;
  const list = fromTemplate("why-template");
  const fill = (name, ...content) => {
    const part = list.querySelector(`[data-part=${name}]`);
    if (content.some(Boolean)) part.querySelector("dd").append(...content);
    else part.remove();
  };
  const figuresOf = (source) => trace.passages?.find(({ passage }) => passage === source.passage);
  const passages = turn.sources.map((source) => passageRow(source, figuresOf(source)));
  const memories = (turn.memories ?? []).filter(({ used }) => used).map(memoryRow);
  const unused = (turn.memories ?? []).filter(({ used }) => !used);
  fill("model", turn.model);
  fill("query", ...(problem ? [muted(problem)] : searched(trace)));
  fill("passages", ...(passages.length ? passages : [muted("None was used.")]));
  fill("memories", ...(memories.length ? memories : [muted("None was used.")]));
  fill("shown", unused.length && shownList(unused));
  fill("conversation", conversationReason(trace));
  panel.replaceChildren(list);
}

/** A memory that an answer drew on, shown beside it. */
export function memoryChip(memory) {
  const chip = fromTemplate("memory-chip-template");
  pointAt(chip, memory, memory.kind === "turn");
  chip.title = originOf(memory);
  chip.querySelector(".truncate").textContent = memory.text;
  chip.querySelector(".chip-page").textContent = dayOf(memory.said_at);
  return chip;
}

function searched({ query, rewrite }) {
  if (!query) return [];
  const quoted = document.createElement("q");
  quoted.dir = "auto";
  quoted.textContent = query;
  return rewrite === "used" ? [quoted, muted("Reworded from your message, to stand alone.")] : [quoted];
}

function passageRow(source, figures) {
  const row = fromTemplate("why-passage-template");
  const place = [source.filename, source.page && `p. ${source.page}`, source.heading];
  row.querySelector("button").dataset.source = source.number;
  row.querySelector("bdi").textContent = joined(place);
  row.querySelector(".hint").textContent = joined([
    source.cited ? `Cited as ${source.number}` : "Consulted",
    passageReason(figures),
  ]);
  return row;
}

function memoryRow(memory) {
  const row = fromTemplate("why-memory-template");
  pointAt(row.querySelector("a"), memory, Boolean(memory.turn));
  row.querySelector("a").textContent = memory.text;
  row.querySelector(".hint").textContent = joined([originOf(memory), memoryReason(memory)]);
  return row;
}

/** Folded and a line each, since a whole profile may be among them. */
function shownList(memories) {
  const list = fromTemplate("why-shown-template");
  list.querySelector("summary").textContent = `${counted(memories.length, "item")} that the answer did not draw on`;
  for (const memory of memories) {
    const row = fromTemplate("why-shown-row-template");
    const link = row.querySelector("a");
    pointAt(link, memory, memory.kind === "turn");
    link.title = link.textContent = memory.text;
    row.querySelector(".hint").textContent = memoryReason(memory);
    list.querySelector("ul").append(row);
  }
  return list;
}

function pointAt(link, memory, isToTurn) {
  link.href = isToTurn ? turnPath(memory) : `${byId("main").dataset.memoryPage}#fact-${memory.id}`;
  link.toggleAttribute("data-chat-link", isToTurn);
}

function originOf({ kind, turn, said_at }) {
  const verb = !turn ? "You added this" : kind === "fact" ? "You said this" : "Said in a chat";
  return said_at ? `${verb} on ${dayOf(said_at)}` : verb;
}

const joined = (parts) => parts.filter(Boolean).join(" · ");

function muted(text) {
  return Object.assign(document.createElement("p"), { className: "muted", textContent: text });
}
