"""Several people talk, change their minds and erase, to a model that repeats all it is shown."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from conversations.memory.models import Fact
from conversations.memory.state import note_change, state_of
from tests.support.clients import Client, expect
from tests.support.erasing import MARKER, decrypted_holding, erased, parrot
from tests.support.remembering import (
    consent,
    every_way_out,
    facts,
    noting,
    picking,
    settle,
    talk_until_summarised,
)
from tests.support.traces import new_marker

STATEMENTS = ["I live in {}.", "I like {}.", "My name is {}.", "We called the project {} today."]
QUESTIONS = ["Where do I live?", "Thanks", "I wonder what I said about the project."]
people, picks = st.integers(0, 1), st.integers(0, 5)


@dataclass
class Person:
    client: Client
    conversations: list = field(default_factory=list)
    said: dict = field(default_factory=dict)  # each live marker's conversation and turn
    withdrew: bool = False


def pick(items, index):
    return list(items)[index % len(items)]


def test_nothing_erased_and_nothing_of_anothers_reaches_a_prompt(
    make_client, model_server, capable
):
    model, notes = capable, {}
    model.default, model.reader = parrot, noting(notes)
    dead, seen = set(), set()
    withheld = set()  # from all conversations but those that have had it
    had = defaultdict(set)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.people = [self.newcomer(), self.newcomer()]
            for who in range(2):
                self.tell(who, 0, STATEMENTS[0])
            self.tell(0, 1, "I am treated for {}.", sensitive=True)

        def newcomer(self):
            return Person(consent(make_client().on(model_server)))

        def conversation(self, person, index):
            if index >= len(person.conversations):
                person.conversations.append(person.client.start())
                return person.conversations[-1]
            return person.conversations[index]

        def say(self, person, conversation, text):
            model.requests.clear()
            model.readings.clear()
            person.client.ask(conversation, text)
            settle(person.client)
            shown = set(MARKER.findall(str(model.requests + model.readings).lower()))
            assert not shown & dead
            assert shown <= set(person.said)
            assert not shown & withheld - had[conversation]
            had[conversation] |= shown
            elsewhere = {marker for marker in shown if person.said[marker][0] != conversation}
            assert not (elsewhere and person.withdrew)
            seen.update(
                ["recall"] * bool(elsewhere), ["summary"] * ("<summary>" in str(model.requests))
            )

        def erase(self, person, address, markers, is_whole=True):
            seen.update(erased(person.client, address))
            settle(person.client)
            for marker in markers:
                del person.said[marker]
                dead.add(marker)
                assert not (is_whole and decrypted_holding(person.client.user, marker))

        def check_ways_out(self, person, why):
            for question in (QUESTIONS[0], "What did I say before about my name and project?"):
                ways = every_way_out(person.client, model, question)
                assert not set(MARKER.findall(str(ways).lower())) & (withheld | dead)
            seen.add(why)

        def known(self, person, which, status):
            """A fact, its address and its marker."""
            found = [f for f in facts(person.client, status) if MARKER.search(f["text"])]
            for fact in [pick(found, which)] if found else ():
                yield fact, f"memories/{fact['id']}/", MARKER.search(fact["text"].lower())[0]

        @rule(who=people, where=st.integers(0, 2))
        def confide(self, who, where):
            self.tell(who, where, "I am treated for {}.", sensitive=True)
            self.check_ways_out(self.people[who], "waiting")

        @rule(who=people, which=picks, approves=st.booleans())
        def review(self, who, which, approves):
            for _, address, marker in self.known(person := self.people[who], which, "proposed"):
                if approves:
                    expect(person.client.patch(address, json={"approved": True}))
                    withheld.discard(marker)
                else:
                    self.erase(person, address, [marker], is_whole=False)
                    self.check_ways_out(person, "rejected")

        @rule(who=people, which=picks)
        def correct(self, who, which):
            for _, address, marker in self.known(person := self.people[who], which, "current"):
                if person.client.patch(address, json={"text": "That was a slip"}).is_success:
                    withheld.add(marker)
                    self.check_ways_out(person, "corrected")

        @rule(who=people, which=picks)
        def expire(self, who, which):
            for fact, _, marker in self.known(person := self.people[who], which, "current"):
                Fact.objects.filter(pk=fact["id"]).update(expires_at=timezone.now())
                note_change(person.client.user.pk, "facts_version")
                withheld.add(marker)
                self.check_ways_out(person, "expired")

        @rule(who=people, which=picks, is_sure=st.booleans())
        def ask_to_forget(self, who, which, is_sure):
            for fact, _, marker in self.known(person := self.people[who], which, "current"):
                if fact["sensitive"] or not state_of(person.client.user.pk).is_active:
                    return
                model.picker = picking(marker.title(), sure=is_sure)
                person.client.ask(person.client.start(), "Forget my old details")
                if marker not in withheld:
                    (dead if is_sure else withheld).add(marker)
                    self.check_ways_out(person, "forgotten")

        @rule(who=people, where=st.integers(0, 2), statement=st.sampled_from(STATEMENTS))
        def tell(self, who, where, statement, sensitive=False):
            person, marker = self.people[who], new_marker()
            conversation = self.conversation(person, where)
            person.said[marker] = (conversation, None)
            message = statement.format(marker.title())
            notes[message] = [] if "project" in statement else {"sensitive": sensitive}
            self.say(person, conversation, message)
            if sensitive or state_of(person.client.user.pk).consent == "review":
                withheld.add(marker)
            asked = person.client.user.turns.filter(role="user").latest("created_at")
            person.said[marker] = (conversation, asked.pk)

        @rule(who=people, where=st.integers(0, 2), question=st.sampled_from(QUESTIONS))
        def ask(self, who, where, question):
            self.say(self.people[who], self.conversation(self.people[who], where), question)

        @rule(who=people)
        def summarise(self, who):
            person = self.people[who]
            talk_until_summarised(person.client, self.conversation(person, 0))
            self.ask(who, 0, QUESTIONS[0])

        @rule(who=people, memory=st.sampled_from(["off", "paused", "review", "on"]))
        def choose(self, who, memory):
            person = self.people[who]
            settle(consent(person.client, memory))
            person.withdrew = memory == "off" or (memory == "paused" and person.withdrew)

        @rule(who=people, which=picks)
        def erase_turn(self, who, which):
            if said := (person := self.people[who]).said:
                marker = pick(said, which)
                self.erase(person, "conversations/{}/turns/{}/".format(*said[marker]), [marker])

        @rule(who=people, which=picks)
        def erase_conversation(self, who, which):
            if (person := self.people[who]).conversations:
                person.conversations.remove(conversation := pick(person.conversations, which))
                markers = [each for each, (at, _) in person.said.items() if at == conversation]
                self.erase(person, f"conversations/{conversation}/", markers)

        @rule(who=people, which=picks)
        def forget_fact(self, who, which):
            if known := facts((person := self.people[who]).client):
                fact = pick(known, which)
                markers = MARKER.findall(fact["text"].lower())
                self.erase(person, f"memories/{fact['id']}/", markers, is_whole=False)

        def teardown(self):
            for who, person in enumerate(self.people):
                for where in range(len(person.conversations) + 1):
                    self.ask(who, where, QUESTIONS[0])
                self.erase(person, "me/", list(person.said))

    quick = settings(
        max_examples=5,
        stateful_step_count=16,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Machine, settings=quick)
    assert seen >= {"recall", "summary", "facts", "redacted_answers"}
    assert seen >= {"waiting", "rejected", "corrected", "expired", "forgotten"}
