"""Staff change documents while a member asks a model that repeats every marker it is shown."""

from dataclasses import dataclass, field

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from conversations.governance.erasure.sources import ERASED, REMOVED
from conversations.history.standing import WITHHELD
from tests.support.clients import expect
from tests.support.erasing import MARKER, decrypted_holding, erased, parrot
from tests.support.following import new_collection, replace, restrict, ways_to
from tests.support.remembering import consent, settle, talk_until_summarised
from tests.support.traces import new_marker

THINGS = ["boiler", "printer", "garage"]
REWORDINGS = ["Say that more simply", "What did you tell me earlier about the password?"]
things, chats = st.sampled_from(THINGS), st.integers(0, 1)


@dataclass
class Shelved:
    document: dict
    marker: str
    earlier: set = field(default_factory=set)
    is_open: bool = True


def markers_in(text):
    return set(MARKER.findall(str(text).lower()))


def test_no_marker_goes_where_it_may_not_and_nothing_else_is_lost(
    make_client, staff, model_server, model
):
    model.default = parrot
    seen = set()

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.quoted = consent(make_client())
            self.asker = self.quoted.on(model_server)
            self.chats = [self.asker.start(), self.asker.start()]
            self.shelf, self.dead, self.answers = {}, set(), {}
            for thing in THINGS[:2]:
                self.upload(thing)
                self.ask(thing, 0, by_model=True)

        def live(self, is_open):
            return [each for each in self.shelf.values() if each.is_open == is_open]

        def check_prompts(self):
            settle(self.asker)
            sent = model.requests + model.rewrites
            assert markers_in(sent) <= {each.marker for each in self.live(True)}
            seen.update("summary" for each in sent if "<summary>" in str(each) and markers_in(each))
            model.requests.clear()
            model.rewrites.clear()

        def say(self, client, where, text):
            answer = client.ask(self.chats[where], text)
            assert answer["status"] == "complete"
            self.answers[answer["id"]] = answer["content"]
            self.check_prompts()

        def bury(self, address, markers):
            seen.update(erased(staff, address))
            self.dead |= markers
            self.check_prompts()
            assert not any(decrypted_holding(self.asker.user, marker) for marker in markers)

        @rule(thing=things)
        def upload(self, thing):
            marker = new_marker()
            text = f"The password for the {thing} is {marker}."
            if shelved := self.shelf.get(thing):
                replace(staff, shelved.document, text)
                shelved.earlier.add(shelved.marker)
                shelved.marker = marker
            else:
                collection = new_collection(staff, new_marker()[5:])
                document = staff.add(f"{thing}.txt", text, collection=collection)
                self.shelf[thing] = Shelved(document, marker)

        @rule(thing=things, where=chats, by_model=st.booleans())
        def ask(self, thing, where, by_model):
            client = self.asker if by_model else self.quoted
            self.say(client, where, f"What is the password for the {thing}?")

        @rule(where=chats, message=st.sampled_from(REWORDINGS))
        def reword(self, where, message):
            self.say(self.asker, where, message)

        @rule(where=chats)
        def summarise(self, where):
            talk_until_summarised(self.asker, self.chats[where])
            self.reword(where, REWORDINGS[1])

        @rule(thing=things)
        def restrict_or_open(self, thing):
            if shelved := self.shelf.get(thing):
                restrict(staff, shelved.document["collection"], shelved.is_open)
                shelved.is_open = not shelved.is_open

        @rule(thing=things)
        def erase_outdated(self, thing):
            if shelved := self.shelf.get(thing):
                self.bury(f"documents/{shelved.document['id']}/outdated-answers/", shelved.earlier)
                shelved.earlier = set()

        @rule(thing=things)
        def delete(self, thing):
            if shelved := self.shelf.pop(thing, None):
                self.bury(
                    f"documents/{shelved.document['id']}/", {shelved.marker, *shelved.earlier}
                )

        @rule()
        def read_and_export(self):
            closed = {m for each in self.live(False) for m in (each.marker, *each.earlier)}
            outdated = {marker for each in self.shelf.values() for marker in each.earlier}
            assert not any(ways_to(self.asker, marker) for marker in closed)
            now = {turn["id"]: turn for chat in self.chats for turn in self.asker.turns(chat)}
            for pk, written in self.answers.items():
                turn, held = now[pk], markers_in(written)
                if held & self.dead:
                    assert turn["content"] in (ERASED, WITHHELD) or REMOVED in turn["content"]
                elif held & closed:
                    assert turn["content"] == WITHHELD
                else:
                    assert (turn["content"], turn["outdated"]) == (written, bool(held & outdated))
                seen.update(state for state in ("withheld", "outdated") if turn[state])

        def teardown(self):
            self.read_and_export()
            for thing in list(self.shelf):
                self.restrict_or_open(thing)
            self.read_and_export()
            for thing in list(self.shelf):
                self.delete(thing)
            expect(self.asker.delete("me/"))

    quick = settings(
        max_examples=4,
        stateful_step_count=16,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Machine, settings=quick)
    assert seen >= {"summary", "withheld", "outdated", "answers"}
