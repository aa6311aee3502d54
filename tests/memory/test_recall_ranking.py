from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import numpy as np
import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from conversations.history.conversations import start_conversation
from conversations.memory.models import RecallEntry
from conversations.memory.recall import blocks, cache
from conversations.memory.recall import cache as recall_cache
from conversations.memory.recall import index as recall_index
from conversations.memory.recall.cache import drop, index_of
from conversations.memory.recall.entries import Said, encode_turns
from conversations.memory.recall.index import Reach
from conversations.memory.recall.ranking import rank_turns
from conversations.memory.recall.search import vector_for
from conversations.memory.state import lock_memory, note_change, state_of
from conversations.models import Turn
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable
from tests.scripted_embedder import vector_of

NOW = datetime(2025, 6, 18, 12, tzinfo=UTC)
EVERYWHERE = Reach(shared=True)
DOG, CAR, SOUP = "My dog is called Biscuit.", "I bought a red car.", "The soup needs more salt."


class Past:
    def __init__(self, user):
        self.user = user

    @transaction.atomic
    def add(self, *texts, to=None, days_ago=100, speaker="", shared=True, made_by=None):
        conversation, said = to or start_conversation(self.user), []
        first = max(conversation.turns.values_list("number", flat=True), default=0) + 1
        lock_memory(self.user.pk)
        for number, text in enumerate(texts, first):
            turn = conversation.turns.create(
                owner=self.user, number=number, role="user", content=text
            )
            when = NOW - timedelta(days_ago)
            said.append(Said(turn.pk, conversation.pk, number, "user", speaker, text, when))
        row = {"owner": self.user, "shared": shared, "embedder": made_by or embedder().id}
        for each, payload in zip(said, encode_turns(said, embedder()), strict=True):
            RecallEntry.objects.create(turn_id=each.turn_id, payload=payload, **row)
        note_change(self.user.pk, "additions")
        return conversation

    def remove_oldest(self):
        if entry := RecallEntry.objects.filter(owner=self.user).order_by("id").first():
            entry.delete()
            note_change(self.user.pk, "removals")

    def rank(self, question, reach=EVERYWHERE):
        return rank_turns(state_of(self.user.pk), question, reach, 50, vector_for(question), NOW)

    def recall(self, question, reach=EVERYWHERE):
        return [Turn.objects.get(pk=each.turn_id).content for each in self.rank(question, reach)]

    def index(self):
        return index_of(state_of(self.user.pk))


@pytest.fixture
def past(make_user):
    return Past(make_user())


def test_a_short_turn_is_found_by_its_meaning(past):
    past.add(
        "The quarterly report covers revenue, hiring, office leases and the new billing system."
    )
    past.add("I'm vegan.")
    assert past.recall("What food can you cook for me?")[0] == "I'm vegan."


def test_an_irregular_verb_matches_its_plain_form(past):
    past.add(CAR, SOUP)
    assert past.rank("What did I buy?")[0].coverage == pytest.approx(1)


def test_a_detail_deep_in_a_long_turn_is_found(past):
    long = "The meeting went over the budget again. " * 100 + "\n\nMy locker is number 4471."
    past.add(long)
    past.add(DOG, CAR, "I need a number for the plumber.")
    assert past.recall("Which number is my locker?")[0] == long


def test_a_reply_is_found_by_the_question_that_it_answers(past):
    past.add(SOUP, CAR)
    past.add("Which instrument do you play?", "Mostly the old one from my aunt.")
    assert "Mostly the old one from my aunt." in past.recall("What instrument do I play?")[:2]


@pytest.mark.parametrize(
    ("when", "expected"), [("yesterday", DOG), ("last week", CAR), ("in March", SOUP)]
)
def test_a_date_in_the_question_picks_that_days_turns(past, when, expected):
    for text, days_ago in ((DOG, 1), (CAR, 7), (SOUP, 95), ("It rained yesterday.", 300)):
        past.add(text, days_ago=days_ago)
    assert past.recall(f"What did we discuss {when}?")[0] == expected


def test_a_turn_is_found_by_the_date_that_it_tells_of(past):
    past.add("I went sailing last month.", days_ago=0)
    past.add("I went bowling.", days_ago=1)
    assert past.recall("Where did I go in May?")[0] == "I went sailing last month."


def test_a_named_speaker_comes_first_and_otherwise_the_later_turn(past):
    past.add("I play chess.", speaker="Ann Lee")
    past.add("I play darts.", speaker="Bob")
    assert past.recall("What does Ann play?")[0] == "I play chess."
    assert past.recall("What does Bob play?")[0] == "I play darts."
    past.add(DOG)
    later = past.add(DOG, days_ago=1)
    assert past.rank("My dog?")[0].turn_id == later.turns.get().pk


def test_only_what_is_in_reach_is_recalled(past, make_user):
    here, other = past.add(DOG, CAR, shared=False), past.add(SOUP)
    assert past.recall("dog") == past.recall("dog", Reach(True, frozenset([other.pk]))) == [SOUP]
    assert past.recall("dog", Reach(False, conversation=here.pk, before=2)) == [DOG]
    assert past.recall("dog", Reach(True, conversation=other.pk, before=1)) == []
    assert past.recall("dog", Reach(True, without=frozenset([other.pk]))) == []
    assert past.recall("dog", Reach(True, only=frozenset())) == []
    assert Past(make_user()).recall("dog") == []


def test_a_turn_out_of_reach_lends_nothing(past):
    conversation = past.add(SOUP)
    before = past.rank("What is my dog called?")
    past.add(DOG, to=conversation, shared=False)
    assert past.rank("What is my dog called?") == before


def test_nothing_is_embedded_when_nothing_is_in_reach(past, monkeypatch):
    past.add(DOG)
    monkeypatch.setattr(embedder(), "embed_queries", Mock(side_effect=AssertionError))
    assert past.rank("dog", Reach(shared=False)) == []


def test_another_embedders_entry_counts_by_its_words(past):
    past.add(SOUP)
    past.add(DOG, made_by="another")
    best = past.rank("What is my dog called?")[0]
    assert (best.meaning, best.why) == (0, ("words",))


def test_words_rank_while_the_embedder_is_down(past, monkeypatch):
    past.add(SOUP, DOG, CAR)
    monkeypatch.setattr(embedder(), "_embed", Mock(side_effect=EmbedderUnavailable))
    assert past.recall("What is my dog called?")[0] == DOG
    with pytest.raises(EmbedderUnavailable):
        past.add(CAR)


@pytest.mark.parametrize("text", ["", "?", "the", "東京に住んでいます", "in May " * 20], ids=len)
def test_any_text_gets_a_finite_score(past, text):
    past.add(text)
    assert 0 <= past.rank(text)[0].score < 10


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (blocks, recall_index, recall_cache):
        monkeypatch.setattr(module, "BLOCK_SIZE", 3)


def test_a_new_turn_leaves_the_rest_as_it_was_loaded(past, small_blocks):
    past.add(DOG, CAR, SOUP)
    (full,) = past.index().blocks
    past.add("I swim on Fridays.")
    assert past.recall("When do I swim?")[0] == "I swim on Fridays."
    assert past.index().blocks[0] is full


def test_a_removed_turn_is_never_served(past):
    past.add(DOG, CAR)
    assert past.recall("dog")[0] == DOG
    past.remove_oldest()
    assert past.recall("dog") == [CAR]


def test_a_full_cache_keeps_only_the_index_in_use(past, make_user, monkeypatch):
    monkeypatch.setattr(cache, "_slots", cache._new_slots(1))
    past.add(DOG)
    first = past.index()
    assert past.index() is first
    Past(make_user()).index()
    assert past.index() is not first


@pytest.fixture
def quick_embedder(monkeypatch):
    def embed(texts, in_bulk):
        vectors = np.array([vector_of("quick-8", text) for text in texts], np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    monkeypatch.setattr(embedder(), "_embed", embed)


ADDITIONS = st.tuples(
    st.lists(st.sampled_from([DOG, CAR, "Which dog?", "dog " * 200]), min_size=1, max_size=4),
    st.integers(0, 1),
    st.sampled_from([None, None, "another"]),
)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ADDITIONS | st.none(), min_size=2, max_size=8))
def test_a_cache_fed_changes_ranks_as_a_fresh_one_does(
    make_user, small_blocks, quick_embedder, steps
):
    past = Past(make_user())
    conversations = [start_conversation(past.user) for _ in range(2)]
    for step in steps:
        if step:
            past.add(*step[0], to=conversations[step[1]], made_by=step[2])
        else:
            past.remove_oldest()
        past.index()
    fed = past.rank("What is my dog called?")
    drop(past.user.pk)
    assert fed == past.rank("What is my dog called?")
