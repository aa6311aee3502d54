// Keeps a question until the server has it, so that a reload does not lose it.

import { UNSENT, withStorage } from "../lib/unsent.js";

const PREFIX = `${UNSENT}question-`;

export function newQuestion(content) {
  // crypto.randomUUID is missing on plain http.
  const client_id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return { type: "ask", content, client_id };
}

export const keep = (id, frame) =>
  withStorage((storage) => storage.setItem(PREFIX + id, JSON.stringify(frame)));

export const kept = (id) => withStorage((storage) => JSON.parse(storage.getItem(PREFIX + id)));

export const forget = (id) => withStorage((storage) => storage.removeItem(PREFIX + id));
