"""What is kept of a turn for recall: a header, then its vectors, then its hashed terms."""

import re
import textwrap
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from uuid import UUID

import numpy as np

from conversations.memory.dates import periods_in
from knowledge.search.terms import terms_of
from ragchat.inference.embedder import Embedder
from ragchat.inference.encoder import Floats

FORMAT = 1
HEADER = np.dtype(
    [
        ("format", "u1"),
        ("turn", "V16"),
        ("conversation", "V16"),
        ("number", "<i4"),
        ("by_user", "?"),
        ("speaker", "<u4"),
        ("day", "<i4"),
        # The days that it tells of, as with "yesterday"; zero if it names none.
        ("first_day", "<i4"),
        ("last_day", "<i4"),
        ("asking", "<f4"),  # the share of it that is questions
        ("vectors", "<u2"),
        ("dimensions", "<u2"),
        ("terms", "<u4"),
    ]
)
VECTOR = np.dtype("<f2")
TERM = np.dtype("<u4")

_PIECE_LENGTH = 600
_MOST_PIECES = 64  # beyond these, a turn is found by its words only
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
# People tell of what they "bought" and ask what they did "buy", which no stemmer joins.
_IRREGULAR = """become became, begin began begun, break broke broken, bring brought, build built,
    buy bought, catch caught, child children, choose chose chosen, come came, draw drew drawn,
    drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
    fight fought, find found, fly flew flown, forget forgot forgotten, get got gotten,
    give gave given, go went gone goes, grow grew grown, hear heard, hide hid hidden, hold held,
    keep kept, know knew known, lead led, learn learnt, leave left, lend lent, lose lost, make made,
    meet met, pay paid, ride rode ridden, run ran, say said, see saw seen, sell sold, send sent,
    shoot shot, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood,
    steal stole stolen, swim swam swum, take took taken, teach taught, think thought,
    throw threw thrown, wake woke woken, wear wore worn, win won, write wrote written"""
_PLAIN = {form: forms[0] for forms in map(terms_of, _IRREGULAR.split(",")) for form in forms}


@dataclass(frozen=True)
class Said:
    """A turn, as much of it as recall needs."""

    turn_id: UUID
    conversation_id: UUID
    number: int
    role: str
    speaker: str  # empty unless it was imported with a name
    text: str
    said_at: datetime


def encode_turns(turns: Sequence[Said], model: Embedder) -> list[bytes]:
    """Raises EmbedderUnavailable.

    An entry keeps nothing of its neighbours, or that would outlive their erasure. They are brought
    together when they are ranked.
    """
    if not turns:
        return []
    pieces = [_pieces(turn) for turn in turns]
    vectors = model.embed_passages([piece for each in pieces for piece in each])
    ends = accumulate(map(len, pieces))
    return [
        pack(turn, vectors[end - len(each) : end])
        for turn, each, end in zip(turns, pieces, ends, strict=True)
    ]


def pack(turn: Said, vectors: Floats) -> bytes:
    terms = hashed(terms_of(turn.text))
    day = turn.said_at.astimezone(UTC).date()
    told = [each.toordinal() for dates in periods_in(turn.text, day)[:1] for each in dates[0]]
    header = (
        FORMAT,
        turn.turn_id.bytes,
        turn.conversation_id.bytes,
        turn.number,
        turn.role == "user",
        name_key(turn.speaker),
        day.toordinal(),
        *(told or (0, 0)),
        _asking(turn.text),
        *vectors.shape,
        len(terms),
    )
    parts = np.array(header, HEADER), vectors.astype(VECTOR), np.array(terms, TERM)
    return b"".join(part.tobytes() for part in parts)


def _pieces(turn: Said) -> list[str]:
    """A long turn has several vectors, since one would blur its details."""
    pieces = textwrap.wrap(turn.text[: _PIECE_LENGTH * _MOST_PIECES], _PIECE_LENGTH) or ["."]
    return [f"{turn.speaker}: {piece}" if turn.speaker else piece for piece in pieces]


def _asking(text: str) -> float:
    questions = (each for each in _SENTENCE_END.split(text) if each.endswith(("?", "？")))
    return sum(map(len, questions)) / max(len(text), 1)


def hashed(terms: Iterable[str]) -> list[int]:
    return [zlib.crc32(_PLAIN.get(term, term).encode()) for term in terms]


def name_key(speaker: str) -> int:
    """People are asked about by their first name. Zero stands for none."""
    return next(iter(hashed(terms_of(speaker))), 0)
