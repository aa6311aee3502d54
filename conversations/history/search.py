"""Searching one's own conversations. It needs no consent, so it keeps no index, and reads them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice, repeat
from uuid import UUID

from django.db import connection

from conversations.history.citations import without_citations
from conversations.history.markdown import as_plain
from conversations.history.standing import withheld_among
from conversations.models import Conversation, Turn
from ragchat.accounts.encryption import unsealer
from ragchat.accounts.models import User
from ragchat.base.text import clean_line

Key = UUID | str  # an id as the database gives it
Held = dict[Key, list[str]]  # the words that each turn has, in the order in which turns are shown

PAGE_SIZE = 50
_READ_AT_ONCE = 200
_FIRST_FROM_ONE = 3
_BEFORE, _AFTER = 50, 130
_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Match:
    conversation: UUID
    title: str
    turn: UUID | None  # none in an empty conversation, found by its title
    role: str | None
    off_branch: bool
    snippet: str
    created_at: datetime


def search_own_chats(user: User, query: str, start: int = 0) -> tuple[list[Match], bool]:
    """One page of matches, and whether there are more."""
    words = _folded(query).split()
    found = list(islice(_matches(user, set(words)), start, start + PAGE_SIZE + 1))
    page = found[:PAGE_SIZE]
    conversations = Conversation.objects.in_bulk([pk for pk, _ in page])
    turns = Turn.objects.in_bulk([pk for _, pk in page if pk])
    matches = [
        _match(conversations[pk], turns[turn] if turn else None, words)
        for pk, turn in page
        if pk in conversations and (turn is None or turn in turns)  # or it has just been erased
    ]
    return matches, len(found) > PAGE_SIZE


def _matches(user: User, words: set[str]) -> Iterator[tuple[UUID, UUID | None]]:
    """A few of each conversation come first, so that no long one hides the others."""
    newest = Conversation.objects.visible_to(user).order_by("-updated_at", "pk")
    rows, with_more = iter(newest.values_list("pk", "title")), []
    while titles := dict(islice(rows, _READ_AT_ONCE)):
        held = _words_held(user, list(titles), words)
        for pk, title in titles.items():
            lacking = words - _among(words, title)
            found = zip(repeat(pk), _found_in(user, pk, held.get(pk, {}), words, lacking))
            yield from islice(found, _FIRST_FROM_ONE)
            with_more.append(found)
    yield from chain(*with_more)


def _words_held(user: User, conversations: list[UUID], words: set[str]) -> dict[UUID, Held]:
    """It reads every turn, so it takes rows as the database gives them: several times faster."""
    columns = ("conversation", "off_branch", "number", "pk", "content")
    rows = Turn.objects.filter(conversation__in=conversations).values_list(*columns)
    unseal, found = unsealer(user.pk), defaultdict(list)
    with connection.cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        for conversation, off_branch, number, pk, sealed in cursor:
            text = _folded(unseal(sealed).decode())
            if some := [word for word in words if word in text]:
                found[conversation].append((off_branch, number, pk, some))
    return {_as_id(key): {pk: some for *_, pk, some in sorted(its)} for key, its in found.items()}


def _found_in(
    user: User, conversation: UUID, held: Held, words: set[str], lacking: set[str]
) -> Iterator[UUID | None]:
    """Those that hold every word; or the best one, if it takes the title or several to do so."""
    if lacking.difference(*held.values()):
        return
    whole = _readable(user, (pk for pk, some in held.items() if len(some) == len(words)))
    if first := next(whole, None):
        yield from map(_as_id, chain([first], whole))
        return
    held = {pk: held[pk] for pk in _readable(user, held)}
    if held and not lacking.difference(*held.values()):
        yield _as_id(max(held, key=lambda pk: len(held[pk])))
    elif not lacking:
        turns = Turn.objects.filter(conversation=conversation).order_by("off_branch", "number")
        opening = next(_readable(user, turns.values_list("pk", flat=True)[:_READ_AT_ONCE]), None)
        yield _as_id(opening) if opening else None


def _readable(user: User, keys: Iterable[Key]) -> Iterator[Key]:
    left = iter(keys)
    while some := {_as_id(key): key for key in islice(left, _READ_AT_ONCE)}:
        withheld = withheld_among(user.pk, list(some))
        yield from (key for pk, key in some.items() if pk not in withheld)


def _as_id(key: Key) -> UUID:
    return key if isinstance(key, UUID) else UUID(key)


def _among(words: Iterable[str], text: str) -> set[str]:
    return set(filter(_folded(text).__contains__, words))


def _match(conversation: Conversation, turn: Turn | None, words: list[str]) -> Match:
    pk, title = conversation.pk, conversation.title
    if turn is None:
        return Match(pk, title, None, None, False, "", conversation.updated_at)
    is_question = turn.role == Turn.Role.USER
    text = turn.content if is_question else as_plain(without_citations(turn.content))
    snippet = _snippet(clean_line(text), words)
    return Match(pk, title, turn.pk, turn.role, turn.off_branch, snippet, turn.created_at)


def _folded(text: str) -> str:
    return (
        text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    ).lower()


def _snippet(text: str, words: list[str]) -> str:
    start = max(_folded(text).find(max(_among(words, text), key=len, default="")) - _BEFORE, 0)
    end = start + _BEFORE + _AFTER
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
