"""The REST routes for facts, for searching memory, and for consent to it."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request

from conversations.answering.remembering.preview import would_send
from conversations.doors.rest.erasure import Erased, Preview, erased
from conversations.doors.shapes import FactShape, RememberedShape, describe_fact
from conversations.governance import confirming, consent
from conversations.governance.erasure.targets import AllMemory, Memories
from conversations.governance.wording import current_wording
from conversations.history.conversations import find_project
from conversations.memory.facts import changes
from conversations.memory.facts.changes import add_by_hand
from conversations.memory.facts.timeline import Status, all_facts, fact_with_history
from conversations.memory.models import Consent
from conversations.memory.reading.claims import MAX_FACT_LENGTH
from conversations.memory.recall import search
from conversations.memory.recall.search import FACT, TURN, matching_facts
from conversations.memory.state import state_of
from knowledge.search.query import MAX_QUESTION_LENGTH
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import Accepted, CleanText, Created, Form, Page, Shape, one_of, page_from
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_line
from ragchat.inference.recipients import recipients

api = Section("Memory")


class ListForm(Form):
    status = serializers.ChoiceField(list(Status), required=False)
    q = CleanText(max_length=MAX_FACT_LENGTH, allow_blank=True, default="")
    start = serializers.IntegerField(min_value=0, default=0)


class AddForm(Form):
    text = CleanText(max_length=MAX_FACT_LENGTH)
    project = serializers.UUIDField(allow_null=True, default=None)


class ChangeForm(Form):
    text = CleanText(max_length=MAX_FACT_LENGTH, required=False)
    pinned = serializers.BooleanField(required=False)
    approved = serializers.BooleanField(required=False)


class SearchForm(Form):
    query = CleanText(max_length=MAX_QUESTION_LENGTH)
    k = serializers.IntegerField(min_value=1, max_value=100, default=10)
    kinds = serializers.ListField(
        child=serializers.ChoiceField([FACT, TURN]), allow_null=True, default=None
    )


class FactWithHistoryShape(FactShape):
    history: list[FactShape]


class RecalledShape(RememberedShape):
    external_id: str | None
    score: float
    said_at: datetime
    why: list[str]


class RecollectionShape(Shape):
    results: list[RecalledShape]


class QuestionForm(Form):
    query = CleanText(max_length=MAX_QUESTION_LENGTH, allow_blank=True, default="")


class WouldSendShape(Shape):
    standing: list[RecalledShape]
    """What goes with every question"""
    relevant: list[RecalledShape]
    has_model: bool
    """Without one nothing is sent, and the relevant ones may be quoted to you"""
    notice: str


class ForgetRequestShape(Shape):
    id: UUID
    """That of the answer which asked"""
    everything: bool
    texts: list[str]


class SettleForm(Form):
    forget = serializers.BooleanField()


class SettledShape(Shape):
    forgotten: bool
    held: bool


class ConsentForm(Form):
    memory = serializers.ChoiceField(
        Consent.values, error_messages={"invalid_choice": "Choose off, paused, review or on."}
    )
    wording = serializers.IntegerField(default=None)
    recipients = serializers.ListField(child=CleanText(), allow_null=True, default=None)


class WordingShape(Shape):
    id: int
    text: str


class RecipientShape(Shape):
    host: str
    purpose: str
    agreed: bool


class ConsentShape(Shape):
    memory: Annotated[str, one_of(Consent)]
    chosen: bool
    earlier_conversations: int
    """How many have not been learned from"""
    wording: WordingShape
    recipients: list[RecipientShape]
    """Where memories are sent. Memory is paused while one is not agreed to."""


class LearningShape(Shape):
    conversations: int


@api.route("GET", "memories/")
def list_facts(request: Request, user: User, query: ListForm) -> Page[FactShape]:
    """List the facts about you, newest first."""
    form = query.read()
    wanted = {form["status"]} if "status" in form else set(Status) - {Status.WITHDRAWN}
    facts = [fact for fact in all_facts(state_of(user.pk)) if fact.status in wanted]
    if form["q"]:
        facts = matching_facts(facts, form["q"])
    page, after = page_from(request, facts, form["start"])
    return Page(results=[describe_fact(fact) for fact in page], next=after)


@api.route("POST", "memories/")
def add_fact(user: User, body: AddForm) -> Created[FactWithHistoryShape]:
    """Add a fact. 409 unless memory is on or in review."""
    form = body.read()
    fact = add_by_hand(user, clean_line(form["text"]), find_project(user, form["project"]))
    return get_fact(user, fact.pk), 201


@api.route("DELETE", "memories/")
def erase_memory(user: User, preview: Preview) -> Erased:
    """Erase all that is remembered of you."""
    return erased(AllMemory(user), user, preview)


@api.route("GET", "memories/<uuid:fact_id>/")
def get_fact(user: User, fact_id: UUID) -> FactWithHistoryShape:
    """Read a fact."""
    fact, history = fact_with_history(state_of(user.pk), fact_id)
    return FactWithHistoryShape.of(describe_fact(fact), history=list(map(describe_fact, history)))


@api.route("PATCH", "memories/<uuid:fact_id>/")
def change_fact(user: User, fact_id: UUID, body: ChangeForm) -> FactWithHistoryShape:
    """Pin, approve or correct a fact. New text makes a new fact."""
    form = body.read()
    fact, _ = fact_with_history(state_of(user.pk), fact_id)
    if not form:
        raise Refusal("Send text, pinned or approved.")
    return get_fact(user, changes.change_fact(user, fact.row, **form))


@api.route("DELETE", "memories/<uuid:fact_id>/")
def erase_fact(user: User, fact_id: UUID, preview: Preview) -> Erased:
    """Erase a fact."""
    return erased(Memories(user, (get_fact(user, fact_id).id,)), user, preview)


@api.route("POST", "memories/search/")
def search_memory(user: User, body: SearchForm) -> RecollectionShape:
    """Rank facts and past turns as a turn does, before any cut-off."""
    form = body.read()
    found = search.search_memory(user, form["query"], form["k"], form["kinds"] or (FACT, TURN))
    return RecollectionShape(results=[RecalledShape.of(each) for each in found])


@api.route("POST", "memories/preview/")
def preview_memory(user: User, body: QuestionForm) -> WouldSendShape:
    """Show what of your memory would go with a question in a new conversation."""
    fitted, has_model = would_send(user, body.read()["query"])
    return WouldSendShape(
        standing=list(map(RecalledShape.of, fitted.standing)),
        relevant=list(map(RecalledShape.of, fitted.recalled)),
        has_model=has_model,
        notice=fitted.notice,
    )


@api.route("GET", "memories/requests/")
def list_requests(user: User) -> Page[ForgetRequestShape]:
    """List your requests to forget that wait to be confirmed."""
    return Page(
        results=[ForgetRequestShape(**each) for each in confirming.requests_of(user)], next=None
    )


@api.route("POST", "memories/requests/<uuid:request_id>/")
def settle_request(user: User, request_id: UUID, body: SettleForm) -> SettledShape:
    """Confirm a request to forget, or have its memories used again."""
    receipt = confirming.settle_request(user, request_id, body.read()["forget"])
    return SettledShape(forgotten=receipt is not None, held=bool(receipt and receipt.held))


@api.route("GET", "me/consent/")
def get_consent(user: User) -> ConsentShape:
    """Read your choice about memory."""
    state = state_of(user.pk)
    return ConsentShape(
        memory=state.in_force,
        chosen=state.has_chosen,
        earlier_conversations=consent.count_unlearned_conversations(state),
        wording=WordingShape.of(current_wording()),
        recipients=[
            RecipientShape.of(each, agreed=each.host in (state.recipients or ()))
            for each in recipients()
        ],
    )


@api.route("PUT", "me/consent/")
def set_consent(user: User, body: ConsentForm) -> ConsentShape:
    """Choose whether to be remembered. Turning it off erases all memory."""
    form = body.read()
    consent.set_consent(user, form["memory"], form["wording"], form["recipients"])
    return get_consent(user)


@api.route("POST", "me/learn/")
def learn_from_earlier(user: User) -> Accepted[LearningShape]:
    """Learn from the conversations held while memory was off."""
    return LearningShape(conversations=consent.learn_from_earlier(user)), 202


@api.route("POST", "me/learn/again/")
def read_again(user: User) -> Accepted[LearningShape]:
    """Have the chat model read your conversations again. 409 without one."""
    return LearningShape(conversations=consent.read_again(user)), 202
