"""Erases turns, conversations and projects, and follows their lineage."""

from collections.abc import Iterator
from itertools import chain
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from conversations.governance.erasure import lineage
from conversations.governance.erasure.forgetting import (
    delete_facts,
    erase_facts,
    reword,
    rewordings,
)
from conversations.governance.erasure.redaction import Redactor
from conversations.governance.erasure.removal import Removal, outside
from conversations.governance.erasure.repeats import Erased
from conversations.governance.erasure.sources import erase_attachment, erase_attachments_in
from conversations.history.conversations import follow_title
from conversations.history.tree import branch_ids
from conversations.memory.branches import show_branch_through
from conversations.memory.models import Fact, FactSource, UsedMemory
from conversations.models import Attachment, Conversation, Project, Share, Turn
from knowledge.search.sentences import split_sentences
from ragchat.accounts.encryption import seal

_CONVERSATIONS_AT_ONCE = 20
_ANSWERS_LOOKED_BACK = 20


def erase_turn(removal: Removal, turn_id: UUID) -> None:
    """A question takes its answers with it. What followed them now follows the turn before."""
    conversation_id = Turn.objects.filter(pk=turn_id).values_list("conversation", flat=True).first()
    if conversation_id is None:
        return
    removal.lock(Conversation.objects.filter(pk=conversation_id))
    turn = Turn.objects.get(pk=turn_id)
    answers = Q(parent=turn, role=Turn.Role.ASSISTANT) if turn.role == Turn.Role.USER else Q()
    ids = list(Turn.objects.filter(Q(pk=turn_id) | answers).values_list("pk", flat=True))
    going = Turn.objects.filter(pk__in=ids)
    redactor = _redactor(removal, going, going)
    usual = _answered_before(turn) | ({turn.content} if turn.declined else set())
    redactor.said_in(turn, Erased.said(turn.content).sparing(usual))
    for answer in going.exclude(pk=turn_id):
        for erased in _brought_in_by(answer):
            redactor.said_in(answer, erased.sparing(usual))
    redactor.redact()
    if not removal.is_preview:
        lost_its_head = Conversation.objects.filter(head__in=ids).update(head=turn.parent_id)
        Turn.objects.filter(parent__in=ids).exclude(pk__in=ids).update(parent=turn.parent_id)
    _delete(removal, turn.owner_id, going, going)
    if not removal.is_preview and lost_its_head:  # or no arrow would lead to the other versions
        show_branch_through(conversation_id, turn.owner_id, turn.parent_id)
    elif not removal.is_preview and turn.parent_id is None:
        follow_title(conversation_id)


def clear(removal: Removal, conversations: QuerySet[Conversation], redact: bool = True) -> None:
    everything = Turn.objects.filter(conversation__in=conversations)
    removal.delete(Share.objects.filter(conversation__in=conversations))
    if removal.is_preview:
        if owner_id := conversations.values_list("owner", flat=True).first():
            _clear_batch(removal, owner_id, everything, everything, redact)
        erase_attachments_in(removal, conversations)
        return
    for done, (pk, owner_id) in enumerate(list(conversations.values_list("pk", "owner")), 1):
        if _clear_turns(removal, owner_id, pk, conversations, redact):
            erase_attachments_in(removal, Conversation.objects.filter(pk=pk))
        if done % _CONVERSATIONS_AT_ONCE == 0:
            removal.commit()


def erase_conversations(
    removal: Removal, conversations: QuerySet[Conversation], redact: bool = True
) -> None:
    clear(removal, conversations, redact)
    if not removal.is_preview:
        for pk in conversations.values_list("pk", flat=True):
            removal.lock(Conversation.objects.filter(pk=pk))
            lineage.tell_sockets(removal, pk)
        clear(removal, conversations.filter(head__isnull=False), redact)  # asked in meanwhile
    removal.delete(conversations)


def erase_project(removal: Removal, project_id: UUID) -> None:
    going = Turn.objects.filter(conversation__project=project_id)
    erase_facts(removal, Fact.objects.filter(project=project_id), going)
    erase_conversations(removal, Conversation.objects.filter(project=project_id))
    project = Project.objects.filter(pk=project_id)
    if not removal.is_preview:
        list(project.select_for_update().values_list("pk"))  # so that no file is added meanwhile
    # A conversation that was moved out may have answers that rest on them.
    for pk in list(Attachment.objects.filter(project=project_id).values_list("pk", flat=True)):
        erase_attachment(removal, pk, ~Q(answer__conversation__project=project_id))
    removal.delete(project)


def _answered_before(turn: Turn) -> set[str]:
    """A sentence that the model wrote earlier on this turn's branch did not come from it."""
    branch = branch_ids(turn.parent_id, 3 * _ANSWERS_LOOKED_BACK)
    earlier = Turn.objects.filter(pk__in=branch, role=Turn.Role.ASSISTANT)
    texts = earlier.order_by("-number").values_list("content", flat=True)[:_ANSWERS_LOOKED_BACK]
    return {sentence for text in texts for sentence in split_sentences(text)}


def _brought_in_by(answer: Turn) -> Iterator[Erased]:
    yield Erased.coined(answer.content, " ".join(answer.sources.values_list("text", flat=True)))
    shown = answer.used_memories.values_list("fact__text", "turn__content")
    texts = chain(*shown, *answer.steps.values_list("result"))
    yield Erased.recalled(answer.content, "\n".join(filter(None, texts)))


def _clear_turns(
    removal: Removal, owner_id: UUID, pk: UUID, going: QuerySet[Conversation], redact: bool
) -> bool:
    """Newest first, so that what is left at each commit is a whole, shorter conversation.

    False if it has stopped being one of those going, as when it is used while retention runs.
    """
    conversation = Conversation.objects.filter(pk=pk)
    turns = Turn.objects.filter(conversation=pk).order_by("-number")
    removal.lock(conversation)
    if not going.filter(pk=pk).exists():
        return False
    for batch in removal.batches(turns):
        removal.lock(conversation)
        if not going.filter(pk=pk).exists():
            return False
        _clear_batch(removal, owner_id, batch, Turn.objects.filter(conversation__in=going), redact)
        if last_shown := turns.filter(off_branch=False).values_list("pk", flat=True).first():
            conversation.update(head=last_shown)
        else:
            show_branch_through(pk, owner_id, None)  # which reads every turn
    return True


def _clear_batch(
    removal: Removal, owner_id: UUID, batch: QuerySet[Turn], going: QuerySet[Turn], redact: bool
) -> None:
    if redact:
        _redactor(removal, batch, going).redact()
    else:
        lineage.bar_from_recall(removal, _taking_up(batch).filter(outside(going)))
    _delete(removal, owner_id, batch, going)


def _taking_up(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    """The answers that drew on these, and those after, which may repeat them."""
    links = UsedMemory.objects.filter(turn__in=turns, used=True)
    before = links.filter(
        answer__conversation=OuterRef("conversation"), answer__number__lte=OuterRef("number")
    )
    answers = Turn.objects.filter(conversation__in=links.values("answer__conversation"))
    return answers.filter(Exists(before), role=Turn.Role.ASSISTANT)


def _redactor(removal: Removal, batch: QuerySet[Turn], going: QuerySet[Turn]) -> Redactor:
    orphans = _orphans(batch)
    redactor = Redactor(removal, going, orphans)
    redactor.recalled_by(UsedMemory.objects.filter(turn__in=batch))
    redactor.recalled_by(UsedMemory.objects.filter(fact__in=orphans))
    for rewording in rewordings(batch, going):
        redactor.lost_by(rewording.fact.pk, rewording.lost)
    return redactor


def _delete(removal: Removal, owner_id: UUID, turns: QuerySet[Turn], going: QuerySet[Turn]) -> None:
    titled = Conversation.objects.filter(titled_from__in=turns)
    removal.rewrite(titled, "titles", title=seal(owner_id, ""))
    lineage.erase_digests(removal, turns)
    for rewording in rewordings(turns, going):
        reword(removal, rewording)
    delete_facts(removal, _orphans(turns))
    removal.delete(turns)


def _orphans(turns: QuerySet[Turn]) -> QuerySet[Fact]:
    """A fact that has another source stays."""
    sources = FactSource.objects.filter(turn__in=turns)
    others = FactSource.objects.filter(fact=OuterRef("pk")).exclude(turn__in=turns)
    return Fact.objects.filter(~Exists(others), pk__in=sources.values("fact"), by_hand=False)
