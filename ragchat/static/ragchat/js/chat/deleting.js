// Deleting a question with its answers.

import { getAll } from "../lib/api.js";
import { confirmErasure } from "../lib/erasure.js";
import { toast } from "../lib/notify.js";
import { conversationApi } from "../shell/addresses.js";

/** Resolves to whether it was deleted. */
export async function deleteQuestion(conversation, shownId) {
  const api = `${conversationApi(conversation.id)}turns/`;
  const id = await storedId(conversation, shownId, api).catch(() => null);
  if (!id) {
    toast("This question cannot be deleted just now. Try again in a moment.");
    return false;
  }
  return confirmErasure({
    url: `${api}${id}/`,
    nouns: { turns: "message", facts: "remembered fact" },
    title: "Delete this question?",
    text: (counts) => `Its answers go with it. This erases ${counts || "them"}, and cannot be undone.`,
    label: "Delete",
    done: "The question was deleted.",
  });
}

/** A question asked from this page is shown under an id of the page's own, but its answer is not. */
async function storedId({ turns }, shownId, api) {
  const place = turns.findIndex(({ id }) => id === shownId);
  if (turns[place].created_at) return shownId;
  const stored = await getAll(api);
  return stored[stored.findIndex(({ id }) => id === turns[place + 1].id) - 1]?.id;
}
