"""Whether a verified answer is the answer, where no capable model is there to judge."""

from contextlib import suppress
from dataclasses import replace

from conversations.answering.evidence import Evidence
from knowledge.search.hits import Hit
from knowledge.search.sentences import split_sentences
from knowledge.search.terms import terms_of
from ragchat.inference.configured import embedder, reranker
from ragchat.inference.embedder import EmbedderUnavailable

_SAME_POINT = 0.7  # in closeness of meaning
_NO_ANSWER = -8  # in logits
_SENTENCES_JUDGED = 20


def without_guesses(evidence: Evidence) -> Evidence:
    found = evidence.found
    if not any(hit.verified_at for hit in found.hits):
        return evidence
    sure = {hits[0].document_id for hits in list(found.alone.values())[1:] if hits[0].fits}
    sure |= {hit.document_id for hit in found.hits[:1] if hit.verified_at and _holds(hit, evidence)}

    def kept(hits: tuple[Hit, ...]) -> tuple[Hit, ...]:
        return tuple(hit for hit in hits if not hit.verified_at or hit.document_id in sure)

    alone = {text: its for text, hits in found.alone.items() if (its := kept(hits))}
    return replace(evidence, found=replace(found, hits=kept(found.hits) * bool(alone), alone=alone))


def sole_answer(evidence: Evidence) -> list[Hit]:
    """All of the verified answer that is left first, unless more than that is asked."""
    questions = sum(part.endswith(("?", "？")) for part in evidence.query.parts)
    if evidence.files_meant or questions > 1 + evidence.is_rewritten:
        return []
    first = [hit for hit in evidence.found.hits[:1] if hit.verified_at]
    return evidence.shelf.whole(first[0]) if first else []


def _holds(verified: Hit, evidence: Evidence) -> bool:
    """It is set against the sentence of the documents that would be quoted in its place."""
    # One that has just been given is close to the history, whatever is asked next.
    given = {each.document_id for turn in evidence.window.turns[-4:] for each in turn.grounds}
    was_given, by_itself = (
        verified.document_id in given,
        next(iter(evidence.found.alone.values()))[0],
    )
    fits = by_itself.fits and by_itself.document_id == verified.document_id
    fits |= verified.fits and not was_given
    other = next((hit for hit in evidence.found.hits if not hit.verified_at), None)
    if other is None:
        return fits or was_given
    own, sentences = f"{verified.title} {verified.text}", split_sentences(other.text)
    *logits, own_logit = reranker().score(evidence.question, [*sentences[:_SENTENCES_JUDGED], own])
    if (
        was_given
        and verified.fits
        and max(logits) < _NO_ANSWER
        and not terms_of(evidence.question)[1:]
    ):
        return True  # "are you sure?" must not bring back what it corrects
    with suppress(EmbedderUnavailable):
        best, its = embedder().embed_queries([sentences[logits.index(max(logits))], own])
        if embedder().relatedness(best @ its) >= _SAME_POINT:  # it is what was corrected
            return fits or was_given
    return fits and max(logits) <= max(own_logit, 0)
