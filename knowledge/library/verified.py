"""Answers that staff write and stand behind. Each is a document of its own."""

from uuid import UUID

from django.core.files.base import ContentFile
from django.db.models import Exists, OuterRef, QuerySet

from knowledge.library.collections import lock_collection
from knowledge.library.documents import (
    lock_document,
    move_document,
    new_version,
    rename,
    stored_upload,
)
from knowledge.models import DEFAULT_COLLECTION_ID, Document, VerifiedAnswer, VerifiedQuerySet
from ragchat.accounts.models import User
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, Refusal
from ragchat.base.text import clean_line

MAX_QUESTION_LENGTH = 300
MAX_ANSWER_LENGTH = 4000


def verified_answers() -> VerifiedQuerySet:
    """Each says whether it is `lapsed`."""
    lapsed = Exists(VerifiedAnswer.objects.lapsed().filter(pk=OuterRef("pk")))
    return VerifiedAnswer.objects.select_related("document", "based_on").annotate(lapsed=lapsed)


def possible_bases() -> QuerySet[Document]:
    return Document.objects.filter(verified=None, removed=False).order_by("filename")


def verify(
    question: str,
    answer: str,
    actor: User,
    based_on: Document | None = None,
    collection_id: UUID | None = None,
    instead_of: VerifiedAnswer | None = None,
) -> UUID:
    """Returns its document's id. By default it stays where it is, or goes beside its basis."""
    if not (question := clean_line(question)):
        raise Refusal("Give the question in words.")
    # No file can be uploaded under a name that ends so.
    name = f"{question.replace('/', '∕')} (verified answer)"
    with stored_upload(ContentFile(f"{question}\n\n{answer}\n".encode())) as upload:
        basis = _current(based_on) if based_on else None
        beside = lock_document(instead_of.document) if instead_of else basis
        collection_id = collection_id or (beside.collection_id if beside else DEFAULT_COLLECTION_ID)
        same = lock_collection(collection_id).documents.filter(filename=name)
        if same.exclude(pk__in=[instead_of.pk] if instead_of else []).exists():
            raise Conflict("That collection has a verified answer to this question. Change it.")
        if instead_of and (document := beside):
            rename(document, name)
            move_document(document, collection_id, actor)
            new_version(document, upload, actor)
        else:
            document = Document.objects.create(
                collection_id=collection_id, filename=name, owner=actor, **upload
            )
        revision = basis.revision if basis else None
        VerifiedAnswer(
            document=document,
            question=question,
            answer=answer,
            based_on=basis,
            basis_revision=revision,
        ).save()
        record("answer.verified", actor.pk, document.pk)
    return document.pk


def _current(basis: Document) -> Document:
    basis = lock_document(basis)
    if basis.expired:
        raise Conflict("That document has expired, so an answer based on it would not serve.")
    return basis
