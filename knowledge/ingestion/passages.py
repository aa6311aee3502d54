"""Makes an edition's passages from a parsed file: split, labelled, embedded, reduced to terms."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath

import numpy as np

from knowledge.ingestion.splitting import split_sections
from knowledge.models import Edition, Passage
from knowledge.parsers.types import Parsed, Section
from knowledge.search.terms import terms_of
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats

PASSAGE_TOKENS = 220
_LABEL_TOKENS = 30  # at least; a label also gets whatever its passage leaves unused
_LABEL_CHARACTERS = 200
_BATCH = 32
_NEIGHBOUR_SHARE = 0.6
_FULL_LENGTH = 550  # characters; a shorter passage says less, so its neighbours count for more


def split_to_fit(parsed: Parsed, embedder: Embedder) -> list[Section]:
    room = embedder.passage_tokens
    tokens = min(PASSAGE_TOKENS, max(room - _LABEL_TOKENS, room // 2))
    return list(split_sections(parsed.sections, embedder.count_tokens, tokens))


def labelled(title: str, heading: str, text: str) -> str:
    """A passage often names its subject only in the headings above it."""
    label = heading if title in heading or text.startswith(title) else f"{title} > {heading}"
    return f"{label.strip(' >')[-_LABEL_CHARACTERS:]}\n{text}".strip()


def labelled_to_fit(title: str, section: Section, embedder: Embedder) -> str:
    """Shortens the label from its start, where the embedder would cut the passage's end."""
    text, room = labelled(title, section.heading, section.text), embedder.passage_tokens
    while (excess := embedder.count_tokens(text) - room) > 0 and len(text) > len(section.text):
        text = text[min(2 * excess, len(text) - len(section.text)) :]
    return text


def passage_batches(
    filename: str,
    edition: Edition,
    sections: Sequence[Section],
    embedder: Embedder,
    embed: Callable[[list[str]], Floats],
) -> Iterator[list[Passage]]:
    name = PurePosixPath(filename).stem
    texts = [labelled(edition.title, section.heading, section.text) for section in sections]
    own: dict[int, Floats] = {}
    for start in range(0, len(sections), _BATCH):
        end = min(start + _BATCH, len(sections))
        own = {i: vector for i, vector in own.items() if i >= start - 1}
        needed = [i for i in range(start, min(end + 1, len(sections))) if i not in own]
        fitted = [labelled_to_fit(edition.title, sections[i], embedder) for i in needed]
        own |= zip(needed, embed(fitted), strict=True)
        yield [
            Passage(
                edition=edition,
                position=i,
                page=sections[i].page,
                heading=sections[i].heading,
                text=sections[i].text,
                terms=" ".join(terms_of(f"{name}\n{texts[i]}")),
                vector=_with_neighbours(i, sections, own),
                embedder=edition.embedder,
            )
            for i in range(start, end)
        ]


def _with_neighbours(i: int, sections: Sequence[Section], own: dict[int, Floats]) -> Floats:
    """A passage cut from a longer section takes on some of the meaning of those beside it."""
    vector = np.zeros_like(own[i])
    for j, share in ((i - 1, _NEIGHBOUR_SHARE), (i, 1), (i + 1, _NEIGHBOUR_SHARE)):
        if j in own and (sections[j].heading, sections[j].page) == (
            sections[i].heading,
            sections[i].page,
        ):
            vector += share * min(len(sections[j].text) / _FULL_LENGTH, 1) * own[j]
    return vector / float(np.linalg.norm(vector))
