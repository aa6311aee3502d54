"""What leaves with an answer: its text, any warning about it, and the names of its sources."""

from conversations.history.checking.doubts import unsupported_in
from conversations.history.citations import without_citations
from conversations.history.markdown import as_plain, with_doubt_marks
from conversations.history.sources import ShownSource, readable_sources
from conversations.models import Turn
from conversations.transfer.download import ENDINGS, OUT_OF_DATE, SAFE_ADDRESS, place_of
from conversations.transfer.leaving.blocks import Block, Listing, Paragraph, Span, read_blocks
from ragchat.base.text import clean_line


def blocks_of(answer: Turn) -> list[Block]:
    """Of an answer as its owner reads it. Sources are numbered afresh, and a place only once."""
    sources = {source.number: source for source in readable_sources([answer])[answer.pk]}
    named: dict[Span, int] = {}

    def cite(number: int) -> str:
        return f"[{named.setdefault(_name(sources[number]), len(named) + 1)}]"

    found_elsewhere = [doubt for doubt in answer.doubts if doubt[2]]
    body = read_blocks(with_doubt_marks(answer.content, sources, found_elsewhere), sources, cite)
    for source in sources.values():
        if source.cited:
            cite(source.number)
    blocks = [_note(OUT_OF_DATE), *body] if answer.outdated else body
    if named:
        blocks.append(Paragraph([Span("Sources", frozenset({"strong"}))]))
        blocks.append(Listing([[Paragraph([name])] for name in named], start=1))
    # Warnings come last, to leave a draft whole.
    if ending := f"{ENDINGS.get(answer.status, '')} {answer.notice}".strip():
        blocks.append(_note(ending))
    for sentence in unsupported_in(answer.content, answer.doubts):
        words = clean_line(as_plain(without_citations(sentence).strip("| ").replace(" | ", "; ")))
        blocks.append(_note(f"Not found in the sources: {words}"))
    return blocks


def _note(text: str) -> Paragraph:
    return Paragraph([Span(text, frozenset({"em"}))])


def _name(source: ShownSource) -> Span:
    link = source.address if SAFE_ADDRESS.match(source.address) else ""
    return Span(clean_line(place_of(source)), link=link)
