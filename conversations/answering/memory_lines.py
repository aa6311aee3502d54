"""Words memories for a prompt, within their share of its budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from conversations.memory.recall.recollection import Recollection
from conversations.memory.recall.search import Memory
from ragchat.base.text import clean_line
from ragchat.inference.prompts import inert
from ragchat.inference.tokens import estimate_tokens

_PROFILE_TOKENS = 2500
_PROGRESS_FRAME = "\nWhere this project's other chats got to:\n{}"


@dataclass(frozen=True)
class Fitted:
    standing: tuple[Memory, ...]
    about: str
    recalled: tuple[Memory, ...]
    remembered: str
    notice: str


def fit_recollection(found: Recollection, budget: int, labelled: bool) -> Fitted:
    """What the profile has no room for can still go by relevance."""
    standing, about = fit_memories(found.standing, min(budget // 3, _PROFILE_TOKENS), int(labelled))
    progress, lately = fit_memories(found.progress, budget // 5, labelled * (len(standing) + 1))
    before = (*standing, *progress)
    shown = {memory.id for memory in before}
    others = [memory for memory in found.relevant if memory.id not in shown]
    recalled, remembered = fit_memories(others, budget // 6, labelled * (len(before) + 1))
    remembered += _PROGRESS_FRAME.format(lately) * bool(progress)
    pinned = [memory.id in shown for memory in found.standing if "pinned" in memory.why]
    notice = f"The model had room for only {sum(pinned)} of your {len(pinned)} pinned facts."
    notice *= not all(pinned)
    return Fitted(standing, about, (*progress, *recalled), remembered.strip(), notice)


def fit_memories(
    memories: Sequence[Memory], budget: int, first_label: int
) -> tuple[tuple[Memory, ...], str]:
    """With a `first_label` of 0 they have none."""
    fitted: list[Memory] = []
    lines = []
    for memory in memories:
        label = f"[m{first_label + len(fitted)}]" if first_label else "-"
        who = memory.speaker or ("the user" if memory.role == "user" else "you")
        ended = f", no longer true since {day_of(memory.held_until)}" if memory.held_until else ""
        line = inert(
            f'{label} On {day_of(memory.said_at)} {who} said{ended}: "{clean_line(memory.text)}"'
        )
        if (cost := estimate_tokens(line) + 2) <= budget:
            budget -= cost
            fitted.append(memory)
            lines.append(line)
    # Oldest first, since a day alone does not say which of two statements holds.
    in_order = sorted(zip(fitted, lines, strict=True), key=lambda each: each[0].said_at)
    return tuple(fitted), "\n".join(line for _, line in in_order)


def day_of(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"
