from conversations.answering.evidence import Evidence
from conversations.answering.gate import passes_gate
from conversations.answering.intent import Intent
from conversations.answering.replies import SMALL_TALK, Reply, decline
from conversations.markdown import as_markdown
from knowledge.sentences import split_sentences


def quote(evidence: Evidence) -> Reply:
    if evidence.intent != Intent.QUESTION:
        return SMALL_TALK[evidence.intent]
    if not passes_gate(evidence):
        return decline(evidence)
    hits = evidence.hits[:2]
    text = "\n\n".join(
        f"{as_markdown(split_sentences(hit.text)[0])} [{n}]" for n, hit in enumerate(hits, 1)
    )
    return Reply(text, "quoted", hits)
