"""Legal holds. `erase` is what honours one."""

from django.db import transaction

from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.receipts import Receipt
from conversations.governance.erasure.targets import Kind
from conversations.governance.models import Erasure, Hold
from knowledge.search.indexing import lock_index
from ragchat.accounts.models import User
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.errors import Conflict, NotFound


@transaction.atomic
def place_hold(user: User, admin: User) -> None:
    lock_index()  # so that it falls between two batches of an erasure
    is_going = Erasure.objects.filter(kind=Kind.ACCOUNT, subject_id=user.pk).exists()
    if is_going or not User.objects.filter(pk=user.pk).exists():
        raise Conflict("This account is already being erased.")
    if not Hold.objects.get_or_create(owner=user)[1]:
        raise Conflict("This person is already under a legal hold.")
    record("hold.placed", admin.pk, user.pk)
    note(Hold, user.pk)


def lift_hold(user: User, admin: User, preview: bool = False) -> Receipt:
    """Erases what was deleted meanwhile, which may be the whole account."""
    hold = Hold.objects.filter(owner=user).select_related("owner").first()
    if hold is None:
        raise NotFound("This person is not under a legal hold.")
    return erase(hold, admin, preview=preview)
