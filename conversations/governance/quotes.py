"""Takes a deleted document's sentences out of the answers that quoted it."""

from collections.abc import Collection

from django.db.models import Q

from conversations.models import Source, Turn
from knowledge.models import Document
from ragchat.accounts.encryption import seal

REMOVED = "*A quotation was removed here, because its document was deleted.*"


def remove_quotes(document: Document) -> int:
    """Returns the number of answers that changed."""
    changed = 0
    sources = Source.objects.filter(document=document)
    # An answer in flight is locked too: it then sees, as it is stored, that its source is gone.
    answers = Turn.objects.filter(
        Q(mode=Turn.Mode.QUOTED) | Q(status=Turn.Status.STREAMING), pk__in=sources.values("answer")
    )
    for answer in answers.select_for_update(no_key=True).order_by("pk"):
        numbers = sources.filter(answer=answer).values_list("number", flat=True)
        text = without_quotes(answer.content, list(numbers))
        if answer.mode == Turn.Mode.QUOTED and text != answer.content:
            changed += Turn.objects.filter(pk=answer.pk).update(content=seal(answer.owner_id, text))
    return changed


def without_quotes(answer: str, numbers: Collection[int]) -> str:
    """Each paragraph of a quoted answer is from one source, and ends with its number."""
    endings = tuple(f" [{number}]" for number in numbers)
    paragraphs = answer.split("\n\n")
    kept = [REMOVED if text.endswith(endings) else text for text in paragraphs]
    return answer if kept == paragraphs else "\n\n".join(dict.fromkeys(kept))
