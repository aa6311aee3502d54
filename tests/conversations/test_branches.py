import threading
import uuid

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from conversations.answering.questions import show_turn, store_edit, store_question, store_retry
from conversations.governance.erasure.erasing import erase
from conversations.history.conversations import start_conversation
from conversations.history.tree import branch_ids, versions_of
from conversations.history.window import load_window
from conversations.models import Turn
from tests.scripted_model import Reply
from tests.support.branching import edit, ids, retry, show
from tests.support.clients import expect, joined
from tests.support.erasing import said


def test_an_edit_and_a_retry_make_branches_that_can_be_gone_back_to(asker, model, shop):
    chat = asker.start()
    for question in ("How long do refunds take?", "Are electronics final sale?", "Hello"):
        asker.ask(chat, question)
    first = ids(asker, chat)
    model.script(Reply(["Thirty days."]), Reply(["A week."]))

    answer = edit(asker, chat, first[2], "When can items be returned?")
    assert "electronics final sale?" not in str(model.requests[-1])
    assert "How long do refunds take?" in str(model.requests[-1])
    assert said(asker, chat)[2:] == ["When can items be returned?", "Thirty days."]
    versions = [turn.get("versions") for turn in asker.turns(chat)]
    assert versions == [None, None, [first[2], answer["parent"]], None]

    again = retry(asker, chat, first[1])
    assert said(asker, chat) == ["How long do refunds take?", "A week."]
    assert "Thirty days." not in str(model.requests[-1])
    assert asker.turns(chat)[1]["versions"] == [first[1], again["id"]]

    show(asker, chat, first[1])
    assert ids(asker, chat)[-1] == answer["id"]
    show(asker, chat, first[2])
    show(asker, chat, first[0])
    assert ids(asker, chat) == first


def test_the_socket_edits_once_for_one_client_id_and_tells_every_tab_of_a_move(member):
    chat = member.start()
    old = member.ask(chat, "Hello")
    with member.socket(chat) as socket, member.socket(chat) as other:
        socket.send("edit", turn=old["parent"], content="Thanks", client_id="once")
        events = socket.until("done")
        new = events[-1]["turn"]
        assert joined(events) == new["content"] != old["content"]
        assert other.receive() == {"type": "changed"}
        socket.send("show", turn=old["id"])
        assert other.receive() == socket.until("changed")[-1]
        socket.send("edit", turn=old["parent"], content="Thanks", client_id="once")
        assert socket.until("done")[-1]["turn"] == new
    assert ids(member, chat) == [old["parent"], old["id"]]
    assert member.user.turns.count() == 4
    assert expect(member.get(f"conversations/{chat}/"))["title"] == "Hello"


def test_what_is_refused_moves_nothing(asker, model):
    chat, elsewhere = asker.start(), asker.ask(asker.start(), "Hello")
    old = asker.ask(chat, "Hello")
    new = edit(asker, chat, old["parent"], "Good morning")

    def status(turn, action, content="Hi"):
        address = f"conversations/{chat}/turns/{turn}/{action}/"
        return asker.post(address, json={"content": content}).status_code

    assert status(new["parent"], "edit", " ") == status(new["id"], "edit") == 400
    assert status(new["parent"], "retry") == status(old["id"], "retry") == 409
    for action in ("edit", "retry", "show"):
        assert status(uuid.uuid4(), action) == status(elsewhere["parent"], action) == 404
    release = threading.Event()
    model.script(Reply(["One", " moment."], hold=release, hold_after=1))
    with asker.socket(chat) as socket:
        socket.send("ask", content="Hello again")
        socket.read_until("One")
        assert status(old["id"], "show") == status(new["parent"], "edit") == 409
        assert status(new["id"], "retry") == 409
        release.set()
        socket.until("done")
    assert said(asker, chat)[::2] == ["Good morning", "Hello again"]
    assert expect(asker.get(f"conversations/{chat}/"))["title"] == "Good morning"


def test_search_finds_other_branches_and_says_so(member):
    chat = member.start()
    edit(member, chat, member.ask(chat, "Where is the red kayak?")["parent"], "The blue kayak?")
    found = expect(member.get("conversations/search/", params={"q": "kayak"}))["results"]
    assert [(each["snippet"], each["off_branch"]) for each in found if each["role"] == "user"] == [
        ("The blue kayak?", False),
        ("Where is the red kayak?", True),
    ]


class Tree:
    """What a conversation should be, kept in the plainest way."""

    def __init__(self):
        self.parents, self.head = {}, None

    def path(self, turn):
        return [*self.path(self.parents[turn]), turn] if turn else []

    def add(self, parent, *turns):
        for turn in turns:
            self.parents[turn.pk] = parent
            self.head = parent = turn.pk

    def go_below(self, top):
        below = [turn for turn in self.parents if top in (None, *self.path(turn))]
        self.head = below[-1] if below else None

    def remove(self, going):
        above = self.parents[going[0]]
        kept = {turn: parent for turn, parent in self.parents.items() if turn not in going}
        self.parents = {turn: above if parent in going else parent for turn, parent in kept.items()}
        if self.head in going:
            self.go_below(above)


def take_step(tree, user, chat, action, pick):
    turns = list(Turn.objects.filter(conversation=chat).order_by("number"))
    shown = tree.path(tree.head)
    questions = {turn.pk for turn in turns if turn.role == "user"}
    turns = {
        "edit": [turn for turn in turns if turn.pk in questions],
        "retry": [
            t for t in turns if t.pk in shown and t.role != "user" and t.parent_id in questions
        ],
    }.get(action, turns)
    turn, exchange = turns[pick % len(turns)] if turns else None, None
    if action == "ask" or turn is None:
        exchange = store_question(user, chat, "Hello")
        tree.add(tree.head, exchange.question, exchange.answer)
    elif action == "edit":
        exchange = store_edit(user, chat, turn.pk, "Hi")
        tree.add(turn.parent_id, exchange.question, exchange.answer)
    elif action == "retry":
        exchange = store_retry(user, chat, turn.pk)
        tree.add(turn.parent_id, exchange.answer)
    elif action == "show":
        show_turn(user, chat, turn.pk)
        if turn.pk not in shown:
            tree.go_below(turn.pk)
    else:
        answers = [t.pk for t in turns if t.parent_id == turn.pk and t.pk not in questions]
        erase(turn, user)
        tree.remove([turn.pk, *(answers if turn.pk in questions else [])])
    return exchange


ACTIONS = st.sampled_from(["ask", "edit", "retry", "show", "erase"])


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(ACTIONS, st.integers(0, 30)), min_size=6, max_size=14))
def test_after_any_steps_the_stored_tree_is_the_plain_one(make_user, steps):
    user, tree = make_user(), Tree()
    chat = start_conversation(user)
    for step in steps:
        if exchange := take_step(tree, user, chat.pk, *step):
            ended = chat.turns.get(pk=exchange.answer.pk)
            ended.status, ended.content = "complete", "Hello there."
            ended.save()
            window = load_window(user, exchange.question)
            seen, before = [t.id for t in window.turns], tree.path(tree.head)[:-2]
            assert seen == (before[len(before) - len(seen) :] if window.summary else before)
        chat.refresh_from_db()
        path, shown = tree.path(tree.head), list(chat.turns.filter(off_branch=False))
        assert dict(chat.turns.values_list("pk", "parent")) == tree.parents
        assert branch_ids(chat.head_id) == path
        assert {turn.pk for turn in shown} == set(path)
        assert chat.head_id not in tree.parents.values() or not tree.parents
        siblings = {
            turn: [each for each, parent in tree.parents.items() if parent == tree.parents[turn]]
            for turn in path
        }
        assert versions_of(chat, shown) == {t: each for t, each in siblings.items() if each[1:]}
