"""Stores a question together with the empty answer that is about to stream."""

import hashlib
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.answering.answers import fail_abandoned
from conversations.answering.retrying import question_to_repeat
from conversations.answering.window import Window
from conversations.assistants.personas import Persona, find_assistant, persona_of
from conversations.conversations import find_conversation, title_from
from conversations.models import Conversation, Trace, Turn
from conversations.tree import end_branch_at, lock_tree
from knowledge.search.query import MAX_QUESTION_LENGTH
from ragchat.accounts.models import User
from ragchat.base.errors import Busy, Conflict, RateLimited, Refusal
from ragchat.base.leases import new_lease
from ragchat.base.prepared import prepared
from ragchat.base.rates import spend
from ragchat.base.text import clean_text

MAX_ANSWERS_AT_ONCE = 10


@dataclass(frozen=True)
class Exchange:
    user: User
    question: Turn
    answer: Turn
    is_replay: bool = False
    persona: Persona = Persona()  # noqa: RUF009 (it is frozen)
    # Given by a client that holds the history itself. Nothing of the exchange is then stored.
    window: Window | None = None

    @property
    def is_stored(self) -> bool:
        return self.window is None


def store_question(
    user: User, conversation_id: UUID, content: object, client_id: str = ""
) -> Exchange:
    text = checked_question(content)
    key = hashlib.sha256(client_id.encode(errors="replace")).hexdigest() if client_id else ""
    with transaction.atomic():
        conversation = find_conversation(user, conversation_id, lock=True)
        if key and (sent_before := _with_key(conversation, key)):
            return _replay(user, sent_before[0])
        number = _admit(user, conversation)
        question = Turn.objects.create(
            conversation=conversation,
            owner=user,
            parent_id=conversation.head_id,
            number=number,
            role=Turn.Role.USER,
            content=text,
            client_key=key,
        )
        if not conversation.title:
            conversation.title, conversation.titled_from = title_from(text), question
        return _open_answer(user, conversation, question, number + 1)


@transaction.atomic
def store_retry(user: User, conversation_id: UUID, answer_id: UUID) -> Exchange:
    """The new answer is a sibling of the old one, and ends the branch that is then shown."""
    conversation = lock_tree(user, conversation_id)
    question = question_to_repeat(conversation, answer_id)
    number = _admit(user, conversation)
    end_branch_at(conversation.pk, user.pk, question.pk)
    question.conversation = conversation  # or the event loop would have to fetch it
    return _open_answer(user, conversation, question, number)


def checked_question(content: object) -> str:
    if not isinstance(content, str):
        raise Refusal("The message must be text, sent as content.")
    if len(content) > MAX_QUESTION_LENGTH:
        raise Refusal(
            f"The message has {len(content):,} characters; the limit is {MAX_QUESTION_LENGTH:,}."
        )
    text = clean_text(content).strip()
    if not text.strip("\u200b\u200c\u200d\u2060\ufeff \n"):
        raise Refusal("The message is empty.")
    return text


def check_room(under_way: int) -> None:
    if settings.LIMITS_ON and under_way >= MAX_ANSWERS_AT_ONCE:
        raise RateLimited(f"You have {under_way} answers under way. Wait for one to end.", 5)


def _replay(user: User, question: Turn) -> Exchange:
    answer = question.children.filter(role=Turn.Role.ASSISTANT).order_by("number").last()
    if answer is None:
        raise Conflict("The answer to this client_id was deleted. Ask with a new one.")
    return Exchange(user, question, answer, is_replay=True)


def _admit(user: User, conversation: Conversation) -> int:
    """Returns the next turn's number, if another answer may start."""
    busy = _being_answered(user)
    if busy and fail_abandoned(Turn.objects.filter(owner=user)):
        busy = _being_answered(user)
    if conversation.pk in busy:
        raise Busy("An answer is still being written here. Wait for it, or stop it.")
    check_room(len(busy))
    spend(settings.QUESTION_RATE, "questions", user.pk)
    return max(_last_number(conversation), default=0) + 1


def _open_answer(user: User, conversation: Conversation, question: Turn, number: int) -> Exchange:
    persona = persona_of(find_assistant(conversation.assistant_id))
    conversation.head = Turn.objects.create(
        conversation=conversation,
        owner_id=conversation.owner_id,
        parent=question,
        number=number,
        role=Turn.Role.ASSISTANT,
        assistant_id=conversation.assistant_id,
        status=Turn.Status.STREAMING,
        lease_until=new_lease(),
    )
    # Made now and filled in later, so that one erased meanwhile is not written again.
    Trace.objects.create(answer=conversation.head, owner_id=conversation.owner_id)
    conversation.updated_at = timezone.now()
    conversation.save()
    return Exchange(user, question, conversation.head, persona=persona)


@prepared
def _with_key(conversation: Conversation, key: str) -> QuerySet[Turn]:
    return Turn.objects.filter(conversation=conversation, client_key=key)


@prepared
def _being_answered(user: User) -> QuerySet[Turn, UUID]:
    streaming = Turn.objects.filter(owner=user, status=Turn.Status.STREAMING)
    return streaming.values_list("conversation", flat=True)


@prepared
def _last_number(conversation: Conversation) -> QuerySet[Turn, int]:
    turns = Turn.objects.filter(conversation=conversation)
    return turns.order_by("-number").values_list("number", flat=True)[:1]
