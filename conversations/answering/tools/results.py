"""Words what one of ragchat's own tools saw. It is numbered on, so that it is cited alike."""

from dataclasses import dataclass
from itertools import takewhile

from conversations.answering.exchange import Draft
from conversations.answering.memory_lines import fit_memories
from conversations.answering.sources import fit_sources
from conversations.answering.tools.looking import Seen
from conversations.memory.recall.search import Memory
from knowledge.search.hits import Hit


@dataclass(frozen=True)
class Added:
    sources: tuple[Hit, ...]
    memories: tuple[Memory, ...]
    text: str  # for the model
    count: str  # for the person, with none of a document's words


def added_to(draft: Draft, seen: Seen, tokens: int) -> Added:
    known = {(hit.passage_id, hit.text): number for number, hit in enumerate(draft.sources, 1)}
    new = [hit for hit in seen.passages if (hit.passage_id, hit.text) not in known]
    sources, listed, _ = fit_sources(new, tokens - 3 * len(known), len(draft.sources) + 1)
    shown = list(takewhile(lambda hit: hit not in new[len(sources) :][:1], seen.passages))
    repeated = [f"[{known[key]}]" for hit in shown if (key := (hit.passage_id, hit.text)) in known]
    recalled = {memory.id for memory in draft.memories}
    others = [memory for memory in seen.memories if memory.id not in recalled]
    memories, remembered = fit_memories(others, tokens, len(draft.memories) + 1)

    end = seen.start + len(shown) - 1
    if not (shown or memories):
        count = "Nothing was found."
    elif seen.total:
        count = f"Read {seen.start} to {end} of {seen.total:,}."
    else:
        count = f"Found {len(sources) + len(memories)} more."
    lines = [
        count + f" For the rest, give start={end + 1}." * (bool(shown) and end < seen.total),
        f"These you have already: {' '.join(repeated)}" * bool(repeated),
        listed or remembered,
    ]
    return Added(sources, memories, "\n".join(filter(None, lines)), count)
