"""What people send to staff: declined questions and reported answers, never with their asker."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations.history.conversations import find_conversation, lock_conversations
from conversations.history.standing import withheld_among
from conversations.models import Conversation, Report, SentQuestion, TeamReply, Turn
from conversations.operations.gaps import DECLINED
from ragchat.accounts.models import Letter, User
from ragchat.accounts.outbox import path_to, tell
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound, Refusal
from ragchat.base.notices import conversation_group, notify_on_commit
from ragchat.base.prepared import prepared
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import EmbedderUnavailable

MAX_REPLY_LENGTH = 4000
MAX_REPORT_LENGTH = 32_000
_ALIKE = 0.6
_MOST_COMPARED = 500


@transaction.atomic
def send_question(user: User, conversation_id: UUID, answer_id: UUID) -> None:
    question_id = (
        _answer(user, conversation_id, answer_id)
        .filter(DECLINED)
        .values_list("parent", flat=True)
        .first()
    )
    if question_id is None:
        raise Conflict("A question can be sent to the team only from an answer that declined it.")
    SentQuestion.objects.get_or_create(question_id=question_id, defaults={"answer_id": answer_id})


@transaction.atomic
def report_answer(
    user: User, conversation_id: UUID, answer_id: UUID, document: UUID | None, **words: str
) -> None:
    """It takes the place of what was sent of that question before, and opens it again."""
    answer = _answer(user, conversation_id, answer_id).get()
    if answer.role != Turn.Role.ASSISTANT or answer.parent_id is None:
        raise Conflict("Only an answer to a question can be reported.")
    if answer.status == Turn.Status.STREAMING or withheld_among(user.pk, [answer_id]):
        raise Conflict("This answer is not finished, or is withheld, so it cannot be reported.")
    if document and not answer.sources.filter(document=document).exists():
        raise Refusal("The document must be one of this answer's sources.")
    anew = {"answer": answer, "handled": False, "created_at": timezone.now()}
    sent, _ = SentQuestion.objects.update_or_create(question_id=answer.parent_id, defaults=anew)
    TeamReply.objects.filter(sent=sent).delete()
    Report(sent=sent, owner=user, document_id=document, **words).save()


def find_sent(user: User, conversation_id: UUID, answer_id: UUID) -> SentQuestion:
    """Through any answer to the question, since a retry hides the one that it was sent from."""
    answer = find_conversation(user, conversation_id).turns.filter(pk=answer_id)
    sent = SentQuestion.objects.filter(question__in=answer.values("parent")).first()
    if sent is None:
        raise NotFound("This question is not with the team.")
    return sent


def sent_to_team(turns: Sequence[Turn]) -> dict[UUID | None, SentQuestion]:
    """Which of the questions that these turns answer are with the team, each with any reply."""
    questions = [turn.parent_id for turn in turns if turn.role == Turn.Role.ASSISTANT]
    sent = SentQuestion.objects.select_related("reply").in_bulk(_sent_among(questions))
    return {each.question_id: each for each in sent.values()}


@prepared
def _sent_among(questions: Sequence[UUID | None]) -> QuerySet[SentQuestion, UUID]:
    return SentQuestion.objects.filter(question__in=questions).values_list("pk", flat=True)


def unseen_replies(user: User) -> QuerySet[TeamReply]:
    return TeamReply.objects.filter(owner=user, seen=False)


def sent_questions() -> QuerySet[SentQuestion]:
    """In no order within a day, since that could tell who asked."""
    sent = SentQuestion.objects.select_related("question", "answer", "report__document", "reply")
    return sent.order_by("-created_at__date", "id")


def question_of(sent: SentQuestion) -> str:
    return sent.report.question if hasattr(sent, "report") else sent.question.content


def like_ones_together(sent: Sequence[SentQuestion]) -> list[list[SentQuestion]]:
    """The largest groups first. Each is like its first question."""
    model, firsts = embedder(), list[int]()
    groups = {place: [each] for place, each in enumerate(sent)}
    with suppress(EmbedderUnavailable):
        texts = [question_of(each) for each in sent[:_MOST_COMPARED]]
        vectors = model.embed_queries(texts) if texts[1:] else np.empty((0, 0), np.float32)
        for place, vector in enumerate(vectors):
            closeness = model.relatedness(vectors[firsts] @ vector)
            if firsts and closeness.max() >= _ALIKE:
                groups[firsts[closeness.argmax()]] += groups.pop(place)
            else:
                firsts.append(place)
    return sorted(groups.values(), key=len, reverse=True)


@transaction.atomic
def mark_handled(sent_ids: Collection[UUID], handled: bool, actor: User) -> None:
    for pk in sent_ids:
        if SentQuestion.objects.filter(pk=pk, handled=not handled).update(handled=handled):
            record("question.handled" if handled else "question.reopened", actor.pk, pk)
            chat = SentQuestion.objects.values_list("answer__conversation", flat=True).get(pk=pk)
            notify_on_commit(conversation_group(chat), "branch.changed")
            if handled:
                _tell_asker(chat)


@transaction.atomic
def reply_to(sent_ids: Collection[UUID], text: str, actor: User) -> int:
    """Returns how many were still there. It replaces an earlier reply, and handles them."""
    sent = SentQuestion.objects.filter(pk__in=sent_ids)
    conversations = Conversation.objects.filter(pk__in=sent.values("answer__conversation"))
    lock_conversations(conversations.only("pk"))
    found = list(sent.values_list("pk", "answer__owner", "answer__conversation"))
    for pk, owner_id, conversation_id in found:
        TeamReply(sent_id=pk, owner_id=owner_id, text=text).save()
        _tell_asker(conversation_id)
        notify_on_commit(conversation_group(conversation_id), "branch.changed")
    # It brings each to the top of its owner's list.
    conversations.filter(temporary=False).update(updated_at=timezone.now())
    sent.update(handled=True)
    for pk, _, _ in found:
        record("question.replied", actor.pk, pk)
    return len(found)


def _tell_asker(conversation_id: UUID) -> None:
    asker = User.objects.filter(conversations=conversation_id)
    tell(asker, Letter.Kind.HANDLED, path_to("conversation", conversation_id))


def _answer(user: User, conversation_id: UUID, answer_id: UUID) -> QuerySet[Turn]:
    found = find_conversation(user, conversation_id, lock=True).turns.filter(pk=answer_id)
    if not found.exists():
        raise NotFound("This answer does not exist, or was deleted.")
    return found
