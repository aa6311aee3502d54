"""Makes an attachment searchable: claim, parse, split, embed, and store it all in one step."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from django.db import transaction

from conversations.attachments.attaching import content_of
from conversations.models import Attachment, AttachmentPassage, Picture
from knowledge.ingestion.passages import passage_batches, split_to_fit
from knowledge.models import Edition
from knowledge.parsers import is_picture, tesseract
from knowledge.parsers.isolation import parse_isolated, picture_isolated
from knowledge.parsers.progress import Listener
from knowledge.parsers.types import Parsed, Section, Unreadable
from ragchat.accounts.encryption import seal
from ragchat.base.errors import SignedOut
from ragchat.base.jobs import MAX_ATTEMPTS, Abandoned, Claim, claim_next, stopping, uncounted
from ragchat.base.threads import release_connection
from ragchat.inference.configured import embedder
from ragchat.inference.embedder import Embedder, EmbedderUnavailable

logger = logging.getLogger(__name__)

MAX_PASSAGES = 2000  # each question reads them all
WITHOUT_TEXT = "(A picture, in which no text was read.)"
_MAX_CHARACTERS = MAX_PASSAGES * 2000  # spares splitting what cannot fit
_TOO_LONG = f"The file's text is longer than {MAX_PASSAGES:,} passages. Attach a part of it."


def read_next() -> None:
    claim = claim_next(Attachment.pending())
    if claim is None:
        return
    try:
        with claim.renewing():
            _read(claim)
    except (Abandoned, SignedOut):
        claim.release(**uncounted())
    except EmbedderUnavailable as cause:
        if not cause.may_pass or claim.job.attempts >= MAX_ATTEMPTS:
            _fail(claim, str(cause))
    except Unreadable as cause:
        _fail(claim, str(cause))
    except Exception:
        # It may pass, like a full disk. The lease runs out, and the sweep tries again.
        logger.exception("Attachment %s could not be read.", claim.job.pk)


def embed_attachments_again() -> None:
    """Until this has run, what another embedder made is found by its words."""
    model = embedder()
    stale = Attachment.objects.filter(status=Attachment.Status.READY).exclude(embedder=model.id)
    with suppress(EmbedderUnavailable, SignedOut):
        while model.id and not stopping.is_set() and (attachment := stale.first()):
            if model is not embedder():
                return
            rows = attachment.passages.order_by("position").values_list("text", "heading", "page")
            sections = [Section(*row) for row in rows]
            passages = [each for batch in _embedded(attachment, sections, model) for each in batch]
            with transaction.atomic():
                if stale.filter(pk=attachment.pk).update(embedder=model.id):
                    attachment.passages.all().delete()
                    AttachmentPassage.objects.bulk_create(passages, 100)


def _read(claim: Claim[Attachment]) -> None:
    attachment = claim.job
    if attachment.attempts > MAX_ATTEMPTS:
        raise Unreadable(f"Reading was interrupted {MAX_ATTEMPTS} times. Attach the file again.")
    content = content_of(attachment.pk)
    release_connection()
    recognised = 0

    def show_recognition(share: float) -> None:
        nonlocal recognised
        recognised = int(90 * share)
        claim.save(progress=recognised)
        release_connection()

    name, model = attachment.filename, embedder()
    picture = picture_isolated(name, content) if is_picture(name) else b""
    parsed = (_text_of_picture if picture else parse_isolated)(name, content, show_recognition)
    if sum(len(section.text) for section in parsed.sections) > _MAX_CHARACTERS:
        raise Unreadable(_TOO_LONG)
    model.connect()
    sections = split_to_fit(parsed, model)
    if len(sections) > MAX_PASSAGES:
        raise Unreadable(_TOO_LONG)
    attachment.title = parsed.title
    passages: list[AttachmentPassage] = []
    for batch in _embedded(attachment, sections, model):
        passages += batch
        claim.save(progress=recognised + (99 - recognised) * len(passages) // len(sections))
    with transaction.atomic():
        is_kept = claim.release(
            status=Attachment.Status.READY,
            progress=100,
            embedder=model.id,
            is_picture=bool(picture),
            error=seal(attachment.owner_id, ""),
            title=seal(attachment.owner_id, parsed.title),
            warning=seal(attachment.owner_id, parsed.warning),
        )
        if is_kept:
            AttachmentPassage.objects.bulk_create(passages, 100)
        if is_kept and picture:
            Picture.objects.create(pk=attachment.pk, owner_id=attachment.owner_id, content=picture)


def _text_of_picture(filename: str, content: bytes, on_progress: Listener) -> Parsed:
    """Whether its words came by OCR depends on the model, so the answer says that."""
    try:
        return replace(parse_isolated(filename, content, on_progress), warning="")
    except Unreadable:
        help_ = "" if tesseract.languages() else " Reading it needs Tesseract on the server."
        warning = f"No text was read in it, so only a model that sees can use it.{help_}"
        return Parsed((Section(WITHOUT_TEXT),), warning=warning)


def _embedded(
    attachment: Attachment, sections: Sequence[Section], model: Embedder
) -> Iterator[list[AttachmentPassage]]:
    """Made as a document's are, so that the two can be ranked together. No edition is stored."""
    edition = Edition(embedder=model.id, title=attachment.title)
    release_connection()
    for batch in passage_batches(
        attachment.filename, edition, sections, model, model.embed_passages
    ):
        yield [
            AttachmentPassage(
                attachment=attachment,
                owner_id=attachment.owner_id,
                position=each.position,
                page=each.page,
                heading=each.heading,
                text=each.text,
                terms=each.terms,
                vector=np.asarray(each.vector, np.float16).tobytes(),
            )
            for each in batch
        ]
        release_connection()


def _fail(claim: Claim[Attachment], cause: str) -> None:
    with suppress(SignedOut):
        claim.release(status=Attachment.Status.FAILED, error=seal(claim.job.owner_id, cause))
