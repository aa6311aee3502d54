from conversations.answering.evidence import Evidence
from conversations.answering.intent import Intent


def passes_gate(evidence: Evidence) -> bool:
    return evidence.intent != Intent.QUESTION or any(h.similarity > 0.22 for h in evidence.hits)
