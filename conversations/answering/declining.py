"""Sees that a model has declined, and keeps its mark from the reader."""

import re

from conversations.history.markdown import CITATION
from ragchat.inference.prompts import DECLINED

# A small model is given no mark, only these words to say.
_IN_WORDS = re.compile(
    r"(?:(?:I['’]m |I am )?sorry,? (?:but )?|unfortunately, )?"
    r"(?:I (?:could|did|can|do) ?(?:not|n['’]t|['’]t) find"
    r"|the (?:\w+ )?(?:documents|sources) do ?(?:not|n['’]t))"
    r"(?:(?!\b(?:but|however)\b)[^.])*\.?\s*",
    re.IGNORECASE,
)
_WRAPPING = "*`"
# As models copy it: escaped for Markdown, with a space, or in Chinese brackets.
_FORMS = [
    opening + DECLINED[1:-1].replace("_", joint) + closing
    for opening, closing in (("[", "]"), ("\\[", "\\]"), ("【", "】"))
    for joint in ("_", "\\_", " ")
]
_WHOLE = "|".join(map(re.escape, _FORMS))
_BEGUN = "|".join(sorted({re.escape(form[:end]) for form in _FORMS for end in range(len(form))}))
_MARK = re.compile(rf"([{_WRAPPING}]{{0,2}})(?:{_WHOLE})\1[ :]*")
_UNDECIDED = re.compile(rf"[{_WRAPPING}]{{0,2}}(?:{_BEGUN}|(?:{_WHOLE})[{_WRAPPING} :]*)\Z")


def is_decline(answer: str) -> bool:
    """Whether it says, as a small model is told to and with nothing more, that it found nothing."""
    return len(answer) < 250 and not CITATION.search(answer) and bool(_IN_WORDS.fullmatch(answer))


class MarkFilter:
    """For one reply. What it lets through does not depend on how the reply was split."""

    def __init__(self) -> None:
        self._held = self._shown = ""
        self._is_marked = self._opens_with_mark = False

    def feed(self, piece: str) -> str:
        text = self._held + piece
        undecided = _UNDECIDED.search(text)
        end = undecided.start() if undecided else len(text)
        self._held = text[end:]
        return self._show(text[:end])

    def finish(self) -> str:
        held, self._held = self._held, ""
        return self._show(held)

    @property
    def has_declined(self) -> bool:
        """A mark further in, beside a citation, is about just a part of what was asked."""
        if self._opens_with_mark or CITATION.search(self._shown):
            return self._opens_with_mark
        return self._is_marked or is_decline(self._shown)

    def _show(self, text: str) -> str:
        self._is_marked |= bool(_MARK.search(text))
        self._opens_with_mark |= not self._shown and bool(_MARK.match(text.lstrip()))
        text = _MARK.sub("", text)
        text = text if self._shown else text.lstrip()
        self._shown += text
        return text
