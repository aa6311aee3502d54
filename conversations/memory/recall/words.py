"""Search terms as recall keeps them: hashed, so that an index is a few arrays of numbers."""

import zlib
from collections.abc import Iterable

from knowledge.search.terms import terms_of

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


def hashed(terms: Iterable[str]) -> list[int]:
    return [zlib.crc32(_PLAIN.get(term, term).encode()) for term in terms]


def name_key(speaker: str) -> int:
    """People are asked about by their first name. Zero stands for none."""
    return next(iter(hashed(terms_of(speaker))), 0)
