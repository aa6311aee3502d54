"""Sets passages out for a model: numbered, under their documents, in reading order."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from knowledge.search.hits import Hit
from ragchat.base.text import clean_line
from ragchat.inference.prompts import inert
from ragchat.inference.tokens import cut_to_tokens, estimate_tokens

_NUMBER_TOKENS = 12  # also covers what a document's line grows by, as its count does
_FEWEST_TOKENS = 50
_VERIFIED = "verified by staff on {:%Y-%m-%d}; on this question it overrides every other source"


def fit_sources(
    hits: Sequence[Hit], budget: int, first_number: int = 1
) -> tuple[tuple[Hit, ...], str, int]:
    """As many of the first as fit, in the order of their numbers; and the tokens that are left."""
    documents: dict[UUID, list[Hit]] = defaultdict(list)
    for hit in hits:
        heading = "" if hit.document_id in documents else _document_line(hit, 1)
        room = budget - estimate_tokens(f"{heading}\n{_place_of(hit)}\n") - _NUMBER_TOKENS
        if (cost := estimate_tokens(inert(hit.text))) > room:
            if documents or room < _FEWEST_TOKENS:
                break
            hit = hit.saying(cut_to_tokens(inert(hit.text), room - 8) + " (cut off)")
            cost = estimate_tokens(hit.text)
        budget = room - cost
        documents[hit.document_id].append(hit)
    sources: list[Hit] = []
    blocks = []
    for passages in documents.values():
        lines = [_document_line(passages[0], len(passages))]
        for hit in sorted(passages, key=lambda hit: hit.position):
            lines.append(f"[{first_number + len(sources)}]{_place_of(hit)}\n{inert(hit.text)}")
            sources.append(hit)
        blocks.append("\n".join(lines))
    return tuple(sources), "\n\n".join(blocks), budget


def _date_of(hit: Hit) -> str:
    if hit.verified_at:
        return _VERIFIED.format(hit.verified_at)
    if hit.dated:
        return f"dated {hit.dated}"
    return (
        f"uploaded {hit.uploaded:%Y-%m-%d}"
        if hit.uploaded
        else "attached by the user" * hit.attached
    )


def _document_line(hit: Hit, shown: int) -> str:
    part = f"{shown} of {hit.length} passages" if shown < hit.length else ""
    title = (
        ""
        if hit.title in hit.heading or hit.text.startswith(hit.title) or hit.verified_at
        else hit.title[:200]
    )
    about = "; ".join(filter(None, [title, _date_of(hit), part]))
    return inert(clean_line(f"Document: {hit.filename} ({about})".removesuffix(" ()")))


def _place_of(hit: Hit) -> str:
    place = ", ".join(filter(None, [f"page {hit.page}" if hit.page else "", hit.heading[-200:]]))
    return f" ({inert(clean_line(place))})" if place else ""
