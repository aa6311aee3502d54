"""Works out what the answers of release 0.1.0 rest on. A migration calls it with its models."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from conversations.history.markdown import citations_in
from conversations.history.resting import Shown, Written, rests_on
from conversations.history.standing import NO_GROUNDS, Ground, Grounds, as_json

_OWN_TURNS = 5
_AT_ONCE = 200


def mark_replaced(apps: Any, schema_editor: object) -> None:
    """A source whose words its document no longer has is of revision 0, and the document of 1."""
    sources = apps.get_model("conversations", "Source").objects
    live = apps.get_model("knowledge", "Passage").objects.filter(edition__live=True)
    documents = apps.get_model("knowledge", "Document").objects
    astray = sources.filter(attachment=None).exclude(passage__edition__live=True)
    for document in list(astray.order_by().values_list("document", flat=True).distinct()):
        texts = set(live.filter(edition__document=document).values_list("text", flat=True))
        rows = astray.filter(document=document).values_list("pk", "text")
        if old := [pk for pk, text in rows if text not in texts]:
            documents.filter(pk=document).update(revision=1)
            sources.filter(document=document).update(revision=1)
            for start in range(0, len(old), _AT_ONCE):
                sources.filter(pk__in=old[start : start + _AT_ONCE]).update(revision=0)


def add_bases(apps: Any, schema_editor: object) -> None:
    turns = apps.get_model("conversations", "Turn").objects
    basis = apps.get_model("conversations", "Basis")
    documents = apps.get_model("knowledge", "Document").objects.values_list("pk", flat=True)
    kept = set(map(str, documents))
    for owner in list(turns.exclude(mode="").order_by().values_list("owner", flat=True).distinct()):
        found = _grounds_of_answers(turns.filter(owner=owner), kept)
        basis.objects.bulk_create(
            (basis(answer_id=pk, owner_id=owner, **g._asdict()) for pk in found for g in found[pk]),
            _AT_ONCE,
        )
        summaries = apps.get_model("memory", "Summary").objects.filter(owner=owner)
        for pk, last in list(summaries.values_list("pk", "last_turn__number")):
            covered = turns.filter(conversation=pk, number__lte=last, off_branch=False)
            written = covered.filter(mode="model").values_list("pk", flat=True)
            grounds = NO_GROUNDS.union(*(found.get(each, NO_GROUNDS) for each in written))
            summaries.filter(pk=pk).update(grounds=as_json(grounds))


def _grounds_of_answers(turns: Any, documents: set[str]) -> dict[UUID, Grounds]:
    found: dict[UUID, Grounds] = {}
    shown: dict[UUID, Shown] = defaultdict(Shown)
    asked: dict[UUID, list[str]] = defaultdict(list)
    rows = turns.order_by("created_at", "number").select_related("parent", "trace")
    parts = ("sources", "used_memories__turn", "used_memories__fact", "steps")
    for turn in rows.prefetch_related(*parts).iterator(_AT_ONCE):
        earlier, own = shown[turn.conversation_id], asked[turn.conversation_id]
        if turn.role == "user":
            own[:] = [*own, turn.content][-_OWN_TURNS:]
            continue
        recalled = [used.turn for used in turn.used_memories.all() if used.turn_id in found]
        for each in recalled:
            earlier.add(found[each.pk], each.content)
        grounds = NO_GROUNDS
        if turn.mode == "recalled":
            grounds = grounds.union(*(found[each.pk] for each in recalled))
        elif turn.mode == "quoted":
            grounds = frozenset(map(_ground, turn.sources.all()))
        elif turn.mode == "model" or turn.sources.all():  # one that was cut off has no mode
            follows = found.get(turn.parent.parent_id, NO_GROUNDS) if turn.parent else NO_GROUNDS
            grounds = rests_on(_written(turn, own, follows), earlier)
            if _cites_a_deleted_document(turn, documents):
                grounds |= {Ground(None)}
        if grounds:
            found[turn.pk] = grounds
            earlier.add(grounds, turn.content)
    return found


def _written(answer: Any, own: list[str], follows: Grounds) -> Written:
    sources = list(answer.sources.all())
    facts = [used.fact.text for used in answer.used_memories.all() if used.fact]
    named = citations_in(answer.content, [source.number for source in sources])
    return Written(
        "\n\n".join([answer.content, *(step.arguments for step in answer.steps.all())]),
        "\n".join([*own, *facts]),
        [(_ground(s), f"{s.heading}\n{s.text}") for s in sources],
        [place for place, s in enumerate(sources, 1) if s.cited or s.number in named],
        follows if answer.content and not answer.declined else NO_GROUNDS,
    )


def _ground(source: Any) -> Ground:
    return Ground(source.document_id, source.attachment_id, source.revision)


def _cites_a_deleted_document(answer: Any, documents: set[str]) -> bool:
    """Deleting a document took its sources and left the answer, whose trace still names it."""
    passages = answer.trace.figures.get("passages", []) if hasattr(answer, "trace") else []
    if {each["document"] for each in passages if "document" in each} <= documents:
        return False
    missing = set(range(1, len(passages) + 1)) - {each.number for each in answer.sources.all()}
    return bool(citations_in(answer.content, missing))
