"""The receipt that every route which erases gives."""

from typing import Annotated, Literal
from uuid import UUID

from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import Target
from ragchat.accounts.models import User
from ragchat.base.api import Shape


class RedactionShape(Shape):
    conversation: UUID
    turn: UUID
    sentences: list[str]


class ReceiptShape(Shape):
    """What an erasure took. It comes with 202 under a legal hold."""

    erased: dict[str, int]
    """Counts by kind"""
    preview: bool
    audit_entry: int | None
    held: bool
    """Whether a legal hold kept a copy"""
    redactions: list[RedactionShape]
    leftovers: dict[str, int] | None
    note: str


Preview = Annotated[bool, "Only report what would be erased"]
Erased = tuple[ReceiptShape, Literal[200, 202]]


def erased(target: Target, user: User, preview: bool) -> Erased:
    receipt = erase(target, user, preview=preview)
    redactions = [
        RedactionShape.of(each, conversation=each.conversation_id, turn=each.turn_id)
        for each in receipt.redactions
    ]
    shape = ReceiptShape.of(receipt, preview=preview, redactions=redactions)
    return shape, 202 if receipt.held and not preview else 200
