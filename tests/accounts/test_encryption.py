import pytest
from cryptography.exceptions import InvalidTag

from conversations.history.conversations import start_conversation
from conversations.models import Conversation
from ragchat.accounts.encryption import seal, unseal
from tests.scripted_model import Reply, error_reply
from tests.support.clients import expect
from tests.support.traces import files_holding, new_marker, tables_holding, watching_redis


def test_what_people_say_is_readable_nowhere(asker, model, shop):
    marker = new_marker()
    question = f"How long do refunds take? My order is {marker}."
    # A model's error may repeat the prompt.
    model.script(Reply([f"A week, for {marker}."]), error_reply(400, f"Cannot read {marker}"))
    with watching_redis() as commands:
        conversation = asker.start(title=f"Order {marker}")
        with asker.socket(conversation) as socket:
            socket.send("ask", content=question, client_id=marker)
            answer = socket.until("done")[-1]["turn"]
        asker.ask(conversation, question)
    address = f"conversations/{conversation}/"
    assert expect(asker.get(address))["title"] == f"Order {marker}"
    assert [marker in turn["content"] for turn in asker.turns(conversation)[:3]] == [True] * 3
    assert marker in expect(asker.get(f"{address}turns/{answer['id']}/trace/"))["query"]
    assert tables_holding(asker.user.username) == {"accounts_user"}

    assert not tables_holding(marker)
    assert not files_holding(marker)
    assert marker not in "".join(commands)


def test_an_encrypted_column_refuses_plain_text(make_user):
    found = Conversation.objects.filter(pk=start_conversation(make_user(), "Mine").pk)
    for plain in ("Other", b"Other"):
        with pytest.raises(TypeError, match="encrypted"):
            found.update(title=plain)
    with pytest.raises(TypeError, match="encrypted"):
        found.filter(title="Mine").exists()
    assert found.get().title == "Mine"


def test_the_same_words_never_look_the_same(make_user):
    owner = make_user().pk
    first, second = seal(owner, "café"), seal(owner, "café")
    assert first != second
    assert unseal(first) == unseal(second) == "café".encode()


def test_one_persons_key_does_not_open_anothers_words(make_user):
    owner, other = make_user().pk, make_user().pk
    with pytest.raises(InvalidTag):
        unseal(seal(owner, "Mine").replace(owner.bytes, other.bytes))
