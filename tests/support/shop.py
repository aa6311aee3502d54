"""A small shop's returns policy, one line a document, and a conversation about it."""

DOCUMENTS = {
    "returns.txt": "Items can be returned within 30 days with a receipt.",
    "late.txt": "From 30 to 90 days, returns are for store credit only.",
    "electronics.txt": "Electronics are final sale.",
    "how.txt": "Start a return in a store or at the portal.",
    "refunds.txt": "Refunds take 5 to 7 business days.",
}

# Each question, the words that its answer must hold, and the document that it must cite.
DIALOGUE = [
    ("What is your return policy?", "within 30 days", "returns.txt"),
    ("And if I bring it back after that?", "store credit", "late.txt"),
    ("What about electronics?", "final sale", "electronics.txt"),
    ("How long until I get my money?", "5 to 7 business days", "refunds.txt"),
]
UNANSWERABLE = "Do you ship to Peru?"
