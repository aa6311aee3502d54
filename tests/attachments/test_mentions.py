import pytest

from conversations.attachments.mentions import files_meant, wants_the_whole
from conversations.models import Attachment

LEASE, MINUTES = Attachment(filename="lease.pdf"), Attachment(filename="Minutes March.docx")
BOTH = [LEASE, MINUTES]


@pytest.mark.parametrize(
    ("question", "new", "meant", "whole"),
    [
        ("Summarise this file", [], BOTH, True),
        ("Summarise this file", [MINUTES], [MINUTES], True),
        ("Summarize both files", [MINUTES], BOTH, True),
        ("What is this document about?", [], BOTH, True),
        ("Can you give me the key points of the document?", [], BOTH, True),
        ("tl;dr", [LEASE], [LEASE], True),
        ("What's in it?", [LEASE], [LEASE], True),
        ("Translate this into French", [LEASE], [LEASE], True),
        ("Summarise the lease", [], [LEASE], True),
        ("What does lease.pdf say about pets?", [MINUTES], [LEASE], False),
        ("Is anything risky in this contract?", [], BOTH, False),
        ("Summarise that", [], [], None),
        ("Is it free?", [], [], None),
        ("How do I file an expense report?", [LEASE], [], None),
        ("Summarise the refund policy", [LEASE], [], None),
    ],
)
def test_a_question_points_at_files_or_does_not(question, new, meant, whole):
    assert list(files_meant(question, BOTH, new)) == meant
    assert whole is None or wants_the_whole(question, meant) == whole
