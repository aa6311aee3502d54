"""Shows a file, a page of it, or the list of documents, when there is no chat model to ask."""

import re
from collections.abc import Sequence
from itertools import groupby

from conversations.answering import replies
from conversations.answering.evidence import Evidence
from conversations.answering.excerpts import opening_of, under_its_name
from conversations.answering.purposes import Purpose
from conversations.answering.replies import Reply
from conversations.answering.widening import evenly
from conversations.history.markdown import as_markdown
from conversations.models import Turn
from knowledge.search.hits import Hit
from ragchat.base.text import clean_line

_PAGE = re.compile(r"\b(?:page|slide|p\.) ?(\d{1,5})\b", re.IGNORECASE)
_MOST_LISTED = 50
_MOST_SHOWN = 12
_LENGTH = 3000  # characters in all


def passages_asked_for(evidence: Evidence) -> list[Hit]:
    """A page of a file, or whole files. None if the question is after something in particular."""
    page = _PAGE.search(evidence.question)
    if not page and evidence.purpose != Purpose.OVERVIEW:
        return []
    files = evidence.files_meant or evidence.shelf.own_openings()
    passages = [hit for opening in files for hit in evidence.shelf.whole(opening)]
    return [hit for hit in passages if not page or hit.page in (None, int(page[1]))]


def spread_over(passages: Sequence[Hit], count: int) -> list[Hit]:
    """Each file gets the same share, or a long one would crowd out a short one."""
    files = [list(its) for _, its in groupby(passages, lambda hit: hit.document_id)]
    return [hit for its in files for hit in evenly(its, max(count // len(files), 1))]


def extracts(passages: Sequence[Hit]) -> Reply:
    hits = spread_over(passages, _MOST_SHOWN)
    length = _LENGTH // len(hits)
    shown = [under_its_name(hit, opening_of(hit, length), n) for n, hit in enumerate(hits, 1)]
    is_whole = len(hits) == len(passages) and all(len(hit.text) <= length for hit in hits)
    notice = "" if is_whole else replies.EXTRACTS
    return Reply("\n\n".join(shown), Turn.Mode.QUOTED, tuple(hits), notice=notice)


def about_the_files(evidence: Evidence) -> Reply | None:
    """What a small model could only get wrong."""
    if evidence.purpose == Purpose.OVERVIEW and evidence.attached.notice and not evidence.named:
        return replies.NO_FILE
    return _list_of_documents(evidence) if evidence.purpose == Purpose.LISTING else None


def _list_of_documents(evidence: Evidence) -> Reply:
    openings, total = evidence.shelf.listing("", 0, _MOST_LISTED)
    if not openings:
        return replies.NO_DOCUMENTS
    lines = [f"{as_markdown(clean_line(h.filename))} [{n}]" for n, h in enumerate(openings, 1)]
    notice = f"These are {len(openings)} of {total:,} documents." * (total > len(openings))
    sources = tuple(hit.saying(hit.filename) for hit in openings)
    return Reply("\n\n".join(lines), Turn.Mode.QUOTED, sources, notice=notice)
