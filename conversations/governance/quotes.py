"""Takes a deleted document's sentences out of the answers that quoted it."""

from conversations.models import Source, Turn
from knowledge.models import Document
from ragchat.accounts.encryption import seal

REMOVED = "*A quotation was removed here, because its document was deleted.*"


def remove_quotes(document: Document) -> int:
    """Each paragraph of a quoted answer is from one source, and ends with its number."""
    removed = 0
    quoted = Source.objects.filter(document=document, answer__mode=Turn.Mode.QUOTED)
    for answer_id, number in list(quoted.values_list("answer", "number")):
        found = Turn.objects.filter(pk=answer_id)
        for answer in found.select_for_update(no_key=True):
            paragraphs = answer.content.split("\n\n")
            kept = [REMOVED if text.endswith(f" [{number}]") else text for text in paragraphs]
            removed += kept != paragraphs
            found.update(content=seal(answer.owner_id, "\n\n".join(dict.fromkeys(kept))))
    return removed
