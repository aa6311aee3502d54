// Why a passage or a memory was chosen, in words.

const MEMORY_REASONS = {
  core: "a basic fact about you",
  pinned: "pinned by you",
  profile: "part of your profile",
  linked: "names the same person, place or thing as another memory",
  words: "shares words with the question",
  meaning: "close in meaning",
  neighbour: "said next to something that matched",
  date: "from the time that you asked about",
  recent: "said recently",
  project: "among the latest in this project",
  listed: "you asked what is remembered",
};

// Each phrase, after the least figure that earns it.
const MEANING = [[0.65, "very close in meaning"], [0.35, "close in meaning"]];
const COVERAGE = [
  [0.99, "has all the key words"],
  [0.5, "has most of the key words"],
  [0.01, "has some of the key words"],
];

const phraseFor = (scale, figure) => scale.find(([least]) => figure >= least)?.[1];

function sentence(phrases) {
  const text = phrases.filter(Boolean).join(", ");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export const memoryReason = ({ why }) => sentence(why.map((code) => MEMORY_REASONS[code]));

/** The figures are missing if the trace has gone, or the passage has been replaced. */
export function passageReason(figures) {
  if (!figures) return "";
  const phrases = [phraseFor(MEANING, figures.meaning), phraseFor(COVERAGE, figures.coverage)];
  return sentence(phrases) || "Among the nearest that the search found";
}

export function conversationReason({ window_turns: turns, summary_used: hasSummary }) {
  const latest = turns === 1 ? "the last message" : `the last ${turns} messages`;
  const parts = [turns && latest, hasSummary && "a summary of what came before"];
  return sentence([parts.filter(Boolean).join(", and ")]);
}
