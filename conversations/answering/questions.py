"""Stores a question together with the empty answer that is about to stream."""

import hashlib
from dataclasses import replace
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.answering.exchange import Exchange
from conversations.answering.instructions import for_a_project
from conversations.answering.store import fail_abandoned
from conversations.assistants.models import Assistant
from conversations.assistants.personas import find_assistant, persona_of
from conversations.history.conversations import find_conversation, switch_assistant, title_from
from conversations.memory.branches import end_branch_at, lock_tree, show_branch_through
from conversations.memory.reading.commands import Forget, command_in
from conversations.models import Conversation, Trace, Turn
from knowledge.search.query import MAX_QUESTION_LENGTH
from ragchat.accounts.models import User
from ragchat.base.errors import Busy, Conflict, NotFound, RateLimited, Refusal
from ragchat.base.jobs import new_lease
from ragchat.base.notices import conversation_group, notify_on_commit
from ragchat.base.prepared import prepared
from ragchat.base.rates import spend
from ragchat.base.text import clean_text

MAX_ANSWERS_AT_ONCE = 10


def store_question(
    user: User, conversation_id: UUID, content: object, client_id: str = ""
) -> Exchange:
    text = checked_question(content)
    key = hashlib.sha256(client_id.encode(errors="replace")).hexdigest() if client_id else ""
    with transaction.atomic():
        conversation = find_conversation(user, conversation_id, lock=True)
        if key and (sent_before := _sent_with.first(conversation.pk, key)):
            return _replay(user, sent_before)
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
def store_question_for(
    assistant: Assistant, user: User, conversation_id: UUID, content: object
) -> Exchange:
    """A question that is refused leaves the conversation with the assistant that it had."""
    switch_assistant(find_conversation(user, conversation_id, lock=True), assistant)
    return store_question(user, conversation_id, content)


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
    busy = being_answered(user.pk)
    if busy and fail_abandoned(Turn.objects.filter(owner=user)):
        busy = being_answered(user.pk)
    if conversation.pk in busy:
        raise Busy("An answer is still being written here. Wait for it, or stop it.")
    check_room(len(busy))
    spend(settings.QUESTION_RATE, "questions", user.pk)
    return (_last_number.first(conversation.pk) or 0) + 1


@prepared
def _sent_with(conversation_id: UUID, key: str) -> QuerySet[Turn]:
    return Turn.objects.filter(conversation=conversation_id, client_key=key)


@prepared
def _last_number(conversation_id: UUID) -> QuerySet[Turn, int]:
    newest = Turn.objects.filter(conversation=conversation_id).order_by("-number")
    return newest.values_list("number", flat=True)[:1]


def _open_answer(user: User, conversation: Conversation, question: Turn, number: int) -> Exchange:
    persona = persona_of(find_assistant(conversation.assistant_id))
    if project := conversation.project:
        instructions = f"{persona.instructions}\n\n{for_a_project(project)}".strip()
        persona = replace(persona, instructions=instructions)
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
def being_answered(owner_id: UUID) -> QuerySet[Turn, UUID]:
    streaming = Turn.objects.filter(owner=owner_id, status=Turn.Status.STREAMING)
    return streaming.values_list("conversation", flat=True)


def question_to_repeat(conversation: Conversation, answer_id: UUID) -> Turn:
    answer = conversation.turns.filter(pk=answer_id).select_related("parent").first()
    if answer is None:
        raise NotFound("This answer does not exist, or was deleted.")
    question = answer.parent
    if answer.role != Turn.Role.ASSISTANT or question is None or question.role != Turn.Role.USER:
        raise Conflict("Only an answer to a question can be tried again.")
    if answer.off_branch:  # which also keeps a request that is sent twice from acting twice
        raise Conflict("This answer is not on the branch that is shown.")
    # It would erase whatever has been remembered since.
    if isinstance(command_in(question.content), Forget) and answer.status == Turn.Status.COMPLETE:
        raise Conflict("A request to forget is not repeated. Ask it anew if you mean it.")
    if question.forgotten:
        raise Conflict("Some of this question was forgotten, so it is not sent again. Edit it.")
    return question


@transaction.atomic
def store_edit(
    user: User, conversation_id: UUID, question_id: UUID, content: object, client_id: str = ""
) -> Exchange:
    """The new question is a sibling of the old one. If it is refused, nothing has moved."""
    conversation = lock_tree(user, conversation_id)
    edited = conversation.turns.filter(pk=question_id).first()
    if edited is None:
        raise NotFound("This question does not exist, or was deleted.")
    if edited.role != Turn.Role.USER:
        raise Refusal("Only a question can be edited. An answer can be tried again.")
    if conversation.titled_from_id == edited.pk:
        conversation.title = ""  # so that the new question gives it one
        conversation.save(update_fields=["title"])
    end_branch_at(conversation.pk, user.pk, edited.parent_id)
    exchange = store_question(user, conversation_id, content, client_id)
    if exchange.is_replay:
        transaction.set_rollback(True)
    return exchange


@transaction.atomic
def show_turn(user: User, conversation_id: UUID, turn_id: UUID) -> None:
    """Shows the newest branch that has this turn, unless the one that is shown has it."""
    turns = lock_tree(user, conversation_id).turns.all()
    off_branch = turns.filter(pk=turn_id).values_list("off_branch", flat=True).first()
    if off_branch is None:
        raise NotFound("This message does not exist, or was deleted.")
    if not off_branch:
        return
    fail_abandoned(turns)
    if turns.filter(status=Turn.Status.STREAMING).exists():
        raise Busy("An answer is still being written here. Wait for it, or stop it.")
    show_branch_through(conversation_id, user.pk, turn_id)
    notify_on_commit(conversation_group(conversation_id), "branch.changed")
