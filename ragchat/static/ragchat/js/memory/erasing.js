// Erasing all memory, which the Memory and Privacy pages both offer.

import { confirmErasure } from "../lib/erasure.js";

export const MEMORY_NOUNS = { facts: "remembered fact" };
export const NO_RECALL = "Your conversations stay, but what was said in them is no longer recalled.";

export const confirmErasingMemory = (url) =>
  confirmErasure({
    url,
    nouns: MEMORY_NOUNS,
    title: "Erase all memory?",
    text: (counts) => `This erases ${counts || "your memory"}, and cannot be undone. ${NO_RECALL}`,
    label: "Erase",
    done: "Your memory was erased.",
  });
