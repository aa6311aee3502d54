"""The branch that is shown, as a Markdown file in which nothing that was said can act as markup."""

import re
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from markdown_it import MarkdownIt
from markdown_it.token import Token
from rest_framework.request import Request

from conversations.branches import branch_ids
from conversations.conversations import find_conversation
from conversations.markdown import as_markdown
from conversations.models import Conversation, Turn
from conversations.shapes import describe_turns
from ragchat.accounts.authentication import caller
from ragchat.base.api import PAGE_SIZE
from ragchat.base.downloads import DownloadView

_LABELS = {"quoted": "Quoted from the documents.", "recalled": "From your memory."}
_ENDINGS = {"stopped": "Stopped.", "failed": "This answer failed.", "streaming": "Not finished."}
_SAFE_ADDRESS = re.compile("https?://|mailto:", re.IGNORECASE)
_DEEPEST = 15  # the parser stops looking at 20


class _Viewer(MarkdownIt):
    """Reads as a trusting viewer would: with HTML, and with links to anywhere."""

    def validateLink(self, url: str) -> bool:
        return True


_VIEWERS = (_Viewer("commonmark"), _Viewer("commonmark").enable("table"))


class MarkdownView(DownloadView):
    def get(self, request: Request, conversation_id: UUID) -> HttpResponse:
        conversation = find_conversation(caller(request), conversation_id)
        name = slugify(conversation.title, allow_unicode=True)[:60] or "conversation"
        text = "\n\n".join(_blocks(conversation)) + "\n"
        response = HttpResponse(text, content_type="text/markdown; charset=utf-8")
        response["Content-Disposition"] = content_disposition_header(True, f"{name}.md") or ""
        return response


def plain_text(text: str) -> str:
    """Keeps line breaks and indentation, which Markdown would drop or take for code."""
    lines = [
        "\xa0" * (len(line) - len(line.lstrip())) + as_markdown(line) if line.strip() else ""
        for line in text.expandtabs(4).splitlines()
    ]
    return re.sub(r"(?<=.)\n(?=.)", "  \n", "\n".join(lines))


def harmless(answer: str) -> str:
    """An answer keeps its own Markdown, or else is fenced whole."""
    if all(_keeps_to_itself(answer, viewer) for viewer in _VIEWERS):
        return answer
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", answer))])
    return f"{fence}text\n{answer}\n{fence}"


def _blocks(conversation: Conversation) -> Iterator[str]:
    yield "# " + re.sub("(?<= )(?=#+$)", r"\\", as_markdown(conversation.title or "New chat"))
    branch = branch_ids(conversation.head_id)
    for start in range(0, len(branch), PAGE_SIZE):
        turns = conversation.turns.filter(pk__in=branch[start : start + PAGE_SIZE])
        for turn in describe_turns(list(turns.select_related("rating").order_by("number"))):
            if turn["role"] == Turn.Role.USER:
                yield from ("## You", plain_text(turn["content"]))
            else:
                yield from filter(None, _answer(turn))


def _answer(turn: dict[str, Any]) -> Iterator[str]:
    yield "## ragchat (AI)"
    notes = [
        "From general knowledge, not from the documents." * turn["general_knowledge"],
        "" if turn["declined"] else _LABELS.get(turn["mode"], ""),
        _ENDINGS.get(turn["status"], ""),
        turn["notice"],
    ]
    if note := as_markdown(" ".join(filter(None, notes))):
        yield f"*{note}*"
    yield harmless(turn["content"])
    if cited := [source for source in turn["sources"] if source["cited"]]:
        yield "### Sources"
    for source in cited:
        place = [source["filename"], source["page"] and f"page {source['page']}", source["heading"]]
        yield plain_text(f"[{source['number']}] {', '.join(filter(None, place))}")
        yield "\n".join(f"> {line}" for line in plain_text(source["text"]).split("\n"))


def _keeps_to_itself(answer: str, viewer: MarkdownIt) -> bool:
    """An open fence would swallow what follows, and a definition would link others' words."""
    found: dict[str, Any] = {}
    blocks = viewer.parse(f"{answer}\n\n---\n", found)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    is_closed = bool(blocks) and blocks[-1].type == "hr"
    return is_closed and not found.get("references") and all(map(_is_inert, tokens))


def _is_inert(token: Token) -> bool:
    """An image's address can carry the conversation to another host."""
    if token.type == "link_open" and not _SAFE_ADDRESS.match(str(token.attrs["href"])):
        return False
    return token.type not in ("html_block", "html_inline", "image") and token.level < _DEEPEST
