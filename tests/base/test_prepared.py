"""A prepared query gives what the same queryset would, whatever it was first called with."""

from datetime import UTC, datetime, timedelta
from random import Random
from uuid import uuid4

import pytest
from django.db.models import Q
from django.utils import timezone

from conversations.history.conversations import start_conversation
from conversations.models import Conversation, Turn
from ragchat.accounts.encryption import seal
from ragchat.base.prepared import change, fetch, insert, prepared

pytestmark = pytest.mark.both_profiles

START = datetime(2025, 1, 1, tzinfo=UTC)
MODELS = ["", "a", "100%s", "it's", "%%", "?"]


@pytest.fixture
def turns(make_user):
    user = make_user()
    conversation = start_conversation(user)
    rows = [
        {
            "id": uuid4(),
            "number": number,
            "model": MODELS[number % len(MODELS)],
            "declined": number % 2 == 0,
            "content": seal(user.pk, f"Turn {number}"),
            "forgotten": [[0, number]],
            "created_at": START + timedelta(hours=number),
        }
        for number in range(70)
    ]
    insert(Turn, rows, conversation_id=conversation.pk, owner_id=user.pk, role="user")
    return list(Turn.objects.order_by("number"))


@prepared
def _some(ids, without, least, model, since, declined):
    wanted = Q(pk__in=ids) | Q(model=model) | Q(model__endswith="%s", declined=declined)
    found = Turn.objects.filter(wanted, number__gte=least, created_at__gte=since)
    columns = ("content", "pk", "forgotten", "conversation__owner", "declined", "created_at")
    return found.exclude(pk__in=without).order_by("number").values_list(*columns)


@prepared
def _among(ids):
    return Turn.objects.filter(pk__in=ids).order_by("number")


def test_it_reads_what_the_queryset_reads(turns):
    chance, ids, sizes = Random(1), [turn.pk for turn in turns], set()
    for _ in range(150):
        arguments = (
            chance.sample(ids, chance.choice([0, 1, 8, 9, 40])),
            set(chance.sample(ids, chance.choice([0, 3, 20]))),
            chance.choice([0, 1, 30]),
            chance.choice(MODELS),
            chance.choice(turns).created_at,
            chance.random() < 0.5,
        )
        found = _some(*arguments)
        assert found == list(_some.build(*arguments))
        sizes.add(len(found))
    assert 0 in sizes and max(sizes) > 20


def test_what_is_inserted_comes_back_whole(turns):
    assert [turn.content for turn in turns] == [f"Turn {number}" for number in range(70)]
    turn = fetch(Turn, turns[69].pk)
    assert (turn.content, turn.forgotten, turn.status) == ("Turn 69", [[0, 69]], "complete")
    assert turn.created_at == START + timedelta(hours=69)
    assert fetch(Turn, uuid4()) is None and fetch(Turn, None) is None


def test_an_update_changes_only_the_rows_that_are_named(turns):
    assert _among.update([], notice="None") == 0
    assert _among.update([turns[3].pk, turns[5].pk], notice="50% of %s", doubts=[[1, 2, 0]]) == 2
    changed = Turn.objects.exclude(notice="").order_by("number")
    assert [(each.number, each.notice, each.doubts) for each in changed] == [
        (3, "50% of %s", [[1, 2, 0]]),
        (5, "50% of %s", [[1, 2, 0]]),
    ]


def test_text_that_is_not_sealed_is_not_stored(turns):
    with pytest.raises(TypeError, match="encrypted"):
        change(Turn, turns[0].pk, content="In the clear")
    with pytest.raises(TypeError, match="encrypted"):
        insert(Conversation, [{"owner_id": turns[0].owner_id, "title": "In the clear"}])


def test_a_row_is_refused_as_an_argument_since_it_may_change(turns):
    with pytest.raises(TypeError, match="no rows"):
        fetch(Turn, turns[0])


def test_it_is_built_again_each_day(turns, pass_time):
    today = prepared(lambda: Turn.objects.filter(created_at__date=timezone.localdate()))
    change(Turn, turns[0].pk, created_at=timezone.now() + timedelta(days=2))
    assert not today()
    pass_time(days=2)
    assert today() == [turns[0]]
