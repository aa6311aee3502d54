"""The branch that is shown, as a Markdown file in which nothing that was said can act as markup."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from conversations.history.checking.doubts import unsupported_in
from conversations.history.markdown import as_markdown, parse_answer
from conversations.history.markdown_rules import BREAK, DEEPEST, limit_labels, read_table
from conversations.history.sources import ShownSource, readable_sources
from conversations.history.tree import branch_ids, turns_among
from conversations.models import Conversation, Turn

_LABELS = {"quoted": "Quoted from the documents.", "recalled": "From your memory."}
OUT_OF_DATE = "Out of date: a document that it rests on has been replaced or has expired."
ENDINGS = {"stopped": "Stopped.", "failed": "This answer failed.", "streaming": "Not finished."}
SAFE_ADDRESS = re.compile("https?://|mailto:", re.IGNORECASE)
_TURNS_AT_ONCE = 100
_BRACKET = re.compile(r"\\.|(<)(?=\S)")


class _Viewer(MarkdownIt):
    """Reads as a trusting viewer would: with HTML, and with links to anywhere."""

    def validateLink(self, url: str) -> bool:
        return True


_OPTIONS = {"maxNesting": DEEPEST + 3}  # it stops looking there
_VIEWERS = [_Viewer("commonmark", _OPTIONS).use(limit_labels) for _ in range(2)]
_VIEWERS[1].block.ruler.at("table", read_table, {"alt": ["paragraph"]})
_VIEWERS[1].enable("table")


def plain_text(text: str) -> str:
    """Keeps line breaks and indentation, which Markdown would drop or take for code."""
    lines = [
        "\xa0" * (len(line) - len(line.lstrip())) + as_markdown(line) if line.strip() else ""
        for line in text.expandtabs(4).splitlines()
    ]
    return re.sub(r"(?<=.)\n(?=.)", "  \n", "\n".join(lines))


def harmless(answer: str) -> str:
    """An answer keeps its own Markdown, with what looks like HTML escaped, or is fenced whole."""
    escaped = _with_tags_as_text(answer)
    if all(_keeps_to_itself(escaped, viewer) for viewer in _VIEWERS):
        return escaped
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", answer))])
    return f"{fence}text\n{answer}\n{fence}"


def markdown_of(conversation: Conversation) -> str:
    return "\n\n".join(_blocks(conversation)) + "\n"


def place_of(source: ShownSource) -> str:
    place = [source.filename, f"page {source.page}" if source.page else "", source.heading]
    return ", ".join(filter(None, place))


def _blocks(conversation: Conversation) -> Iterator[str]:
    yield "# " + re.sub("(?<= )(?=#+$)", r"\\", as_markdown(conversation.title or "New chat"))
    branch = branch_ids(conversation.head_id)
    for start in range(0, len(branch), _TURNS_AT_ONCE):
        ids = branch[start : start + _TURNS_AT_ONCE]
        turns = turns_among(ids)
        sources = readable_sources(turns)
        for turn in turns:
            if turn.role == Turn.Role.USER:
                yield from ("## You", plain_text(turn.content))
            else:
                yield from filter(None, _answer(turn, sources[turn.pk]))


def _answer(turn: Turn, sources: list[ShownSource]) -> Iterator[str]:
    yield "## ragchat (AI)"
    notes = [
        "From general knowledge, not from the documents." * turn.general_knowledge,
        OUT_OF_DATE * turn.outdated,
        "" if turn.declined or turn.withheld else _LABELS.get(turn.mode, ""),
        ENDINGS.get(turn.status, ""),
        turn.notice,
        f"Written by {turn.model}." * bool(turn.model),
    ]
    if note := as_markdown(" ".join(filter(None, notes))):
        yield f"*{note}*"
    yield harmless(turn.content)
    for sentence in unsupported_in(turn.content, turn.doubts):
        yield f"*Not found in the sources:* {as_markdown(sentence)}"
    if cited := [source for source in sources if source.cited]:
        yield "### Sources"
    for source in cited:
        yield plain_text(f"[{source.number}] {place_of(source)}")
        yield "\n".join(f"> {line}" for line in plain_text(source.text).split("\n"))


def _with_tags_as_text(answer: str) -> str:
    """Escapes each < that the page shows as text. Tokens have no places, so each is numbered."""
    numbered = _BRACKET.sub(lambda found: f"⸢{found.start()}⸣<" if found[1] else found[0], answer)
    inline = [token for block in parse_answer(numbered) for token in block.children or ()]
    shown = "".join(
        token.content if token.type == "text" else " " * (token.type != "link_close")
        for token in inline
    )
    places = set(re.findall(r"⸢(\d+)⸣<", shown))
    return _BRACKET.sub(lambda found: "\\" * (str(found.start()) in places) + found[0], answer)


def _keeps_to_itself(answer: str, viewer: MarkdownIt) -> bool:
    """An open fence would swallow what follows, and a definition would link others' words."""
    found: dict[str, Any] = {}
    blocks = viewer.parse(f"{answer}\n\n---\n", found)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    is_closed = bool(blocks) and blocks[-1].type == "hr"
    is_read = not found.get("is_cut")  # a viewer may find cells, and tags in them, past our limits
    return is_closed and is_read and not found.get("references") and all(map(_is_inert, tokens))


def _is_inert(token: Token) -> bool:
    """An image's address can carry the conversation to another host."""
    if token.type == "link_open" and not SAFE_ADDRESS.match(str(token.attrs["href"])):
        return False
    if token.type == "html_inline":
        return bool(BREAK.fullmatch(token.content))
    return token.type not in ("html_block", "image") and token.level <= DEEPEST
