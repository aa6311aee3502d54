"""An answer's sources as OpenAI's clients look for them: a title, an address and a place."""

from collections.abc import Sequence
from dataclasses import dataclass

from conversations.doors.shapes import CitationShape
from conversations.history.citations import citation_places
from ragchat.base.api import Shape


class UrlCitationShape(Shape):
    url: str
    title: str
    start_index: int
    end_index: int


@dataclass(frozen=True)
class Links:
    library: str
    chat: str  # where an attached file is

    def to(self, source: CitationShape) -> str:
        is_in_library = source.document_id and not source.attachment_id
        own = f"{self.library}{source.document_id}/" if is_in_library else self.chat
        return source.address or own


def url_citations(
    text: str, sources: Sequence[CitationShape], links: Links
) -> list[UrlCitationShape]:
    """One for each mark. A source that the answer draws on without a mark spans all of it."""
    cited = {source.number: source for source in sources if source.cited}
    places = [place for place in citation_places(text) if place[0] in cited]
    unmarked = sorted(cited.keys() - {number for number, _, _ in places})
    return [
        UrlCitationShape(
            url=links.to(cited[number]),
            title=_title_of(cited[number]),
            start_index=start,
            end_index=end,
        )
        for number, start, end in [*places, *((number, 0, len(text)) for number in unmarked)]
    ]


def _title_of(source: CitationShape) -> str:
    return f"{source.filename}, page {source.page}" if source.page else source.filename
