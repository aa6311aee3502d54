"""A store knows its own ledger and data folder, by an id that both carry.

A folder may move. A copy is told from a move by the folder that is still in the old place.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import default_storage
from django.db import transaction

from knowledge.models import Document
from ragchat.audit import ledger
from ragchat.audit.access import note_everything
from ragchat.audit.models import AuditEntry, AuditHead, Store
from ragchat.backup.schema import has_table
from ragchat.base.files import writing_whole

_MARK = "store-id"
_IF_LOST = "If it is lost, run `ragchat adopt`."
_FILES_TRIED = 20


def check_folders() -> None:
    """It reads only what every release has stored, so that it can come before the migrations."""
    refuse_anothers()
    if fault := uploads_fault() or ledger_fault():
        raise ImproperlyConfigured(fault)
    if lost := entries_lost():
        raise ImproperlyConfigured(
            f"This database is older than its ledger. Audit entries missing from its end: {lost}. "
            "It may hold what was erased since. Check DATABASE_URL, or run `ragchat adopt`."
        )


def entries_lost() -> int:
    """The ledger is read first, since it follows each commit."""
    return max(ledger.read_head().number - _audit_head()[0], 0)


def refuse_anothers(*also_own: str) -> None:
    """Folders that are lost may be replaced, but not by another store's, or by a second copy."""
    own_ids = {own_id(), *also_own}
    head = ledger.read_head()
    if head.ledger_id and head.ledger_id not in own_ids:
        whose = "another store" if _audit_head()[0] else "a store that is not in this database"
        raise ImproperlyConfigured(
            f"The ledger in {settings.LEDGER_DIR} belongs to {whose}. Check RAGCHAT_LEDGER_DIR, "
            "RAGCHAT_DATA_DIR and DATABASE_URL. If that store is lost, restore its backup, or "
            "move its ledger aside."
        )
    if _mark_in(settings.DATA_DIR) not in {"", *own_ids} and not _holds_the_database():
        raise ImproperlyConfigured(
            f"The data folder {settings.DATA_DIR} belongs to another store. Check RAGCHAT_DATA_DIR "
            f"and DATABASE_URL. If that store is lost, remove {settings.DATA_DIR / _MARK}."
        )
    if fault := _copy_fault():
        raise ImproperlyConfigured(fault)


def own_id() -> str:
    """A store of the first release has none, and knows its ledger by the audit log's seals."""
    if store := _known():
        return store.ledger_id
    head, number = ledger.read_head(), _audit_head()[0]
    if head.number > number or _seal_of(head.number) not in (None, head.seal):
        return ""
    return head.ledger_id


def _copy_fault() -> str:
    if (store := _known()) is None:
        return ""
    data = _stays_in(store.data_dir, settings.DATA_DIR, _mark_in, store)
    kept = _stays_in(store.ledger_dir, settings.LEDGER_DIR, _ledger_id_in, store)
    if settings.EMBEDDED and data and (kept or not Path(store.ledger_dir).exists()):
        return ""  # a copy of all of it is a store of its own
    if kept:
        return _elsewhere("ledger", store.ledger_dir, settings.LEDGER_DIR, "RAGCHAT_LEDGER_DIR")
    if data and (settings.EMBEDDED or not settings.UPLOAD_STORAGE):
        return _elsewhere("data folder", store.data_dir, settings.DATA_DIR, "RAGCHAT_DATA_DIR")
    return ""


def uploads_fault() -> str:
    return _data_folder_fault() or _bucket_fault()


def _data_folder_fault() -> str:
    """With object storage, each machine may have one of its own."""
    if settings.EMBEDDED or settings.UPLOAD_STORAGE:
        return ""
    store = _known()
    is_own = (store.bucket or _mark_in(settings.DATA_DIR)) if store else _has_the_uploads()
    if is_own:
        return ""
    place = settings.DATA_DIR
    return f"{place} is not this store's data folder. Check RAGCHAT_DATA_DIR. {_IF_LOST}"


def _bucket_fault() -> str:
    store = _known()
    if store is None or store.bucket == _bucket() or _has_the_uploads():
        return ""
    return (
        f"This store's uploads are in {store.bucket or 'its data folder'}. Check RAGCHAT_STORAGE "
        "and its options. To move them, back up with the old settings and restore with the new."
    )


def ledger_fault() -> str:
    store, place = _known(), settings.LEDGER_DIR
    if not ledger.read_head().ledger_id and (store or _audit_head()[0]):
        return f"This store's ledger is not in {place}. Check RAGCHAT_LEDGER_DIR. {_IF_LOST}"
    if store and ledger.journal_bytes() < store.ledger_bytes:
        return (
            f"The ledger in {place} is an old copy of this store's. Check RAGCHAT_LEDGER_DIR, or "
            f"put the latest there. {_IF_LOST}"
        )
    return ""


def ledger_is_current() -> bool:
    """Whether the store that is here vouches that the ledger has all that it wrote."""
    head = ledger.read_head()
    is_whole = not ledger_fault() if _known() else head.number >= _audit_head()[0]
    return bool(head.number) and _seal_of(head.number) == head.seal and is_whole


@transaction.atomic
def take_folders() -> None:
    """A ledger that has not followed this store's access all along is told how it stands."""
    is_untold = not _known() or bool(ledger_fault())
    claim_folders(own_id())
    number, seal = _audit_head()
    ledger.advance_head(number, seal)
    if is_untold and number:
        note_everything()


def start_ledger(id_if_new: str) -> None:
    try:
        ledger.start_ledger(id_if_new or secrets.token_hex(16))
    except OSError as error:
        raise ImproperlyConfigured(
            f"The ledger cannot be kept in {settings.LEDGER_DIR}: {error.strerror}. "
            "Check RAGCHAT_LEDGER_DIR."
        ) from None


def claim_folders(id_if_new: str) -> None:
    start_ledger(id_if_new)
    ledger_id, store = ledger.read_head().ledger_id, _known()
    if _mark_in(settings.DATA_DIR) != ledger_id:
        with writing_whole(settings.DATA_DIR / _MARK) as file:
            file.write(f"{ledger_id}\n".encode())
    places = {
        "ledger_id": ledger_id,
        "ledger_dir": str(settings.LEDGER_DIR),
        "data_dir": str(settings.DATA_DIR),
        "bucket": _bucket(),
    }
    size = ledger.journal_bytes()
    # A start writes nothing that it need not, since the disk may be full.
    if not (store and places.items() <= vars(store).items() and store.ledger_bytes <= size):
        Store.objects.update_or_create(pk=1, defaults=places | {"ledger_bytes": size})


def is_restoring() -> bool:
    return bool((store := _known()) and store.is_restoring)


def holds_store() -> bool:
    return has_table(AuditHead) and AuditHead.objects.exists()


def _known() -> Store | None:
    return Store.objects.first() if has_table(Store) else None


def _audit_head() -> tuple[int, str]:
    head = AuditHead.objects.values_list("number", "seal").first() if has_table(AuditHead) else None
    return head or (0, "")


def _seal_of(number: int) -> str | None:
    last, seal = _audit_head()
    if number >= last:
        return seal if number == last else None
    return AuditEntry.objects.filter(number=number).values_list("seal", flat=True).first()


def _holds_the_database() -> bool:
    return bool(settings.EMBEDDED and _audit_head()[0])


def _has_the_uploads() -> bool:
    names = Document.objects.exclude(file="").values_list("file", flat=True)[:_FILES_TRIED]
    return not has_table(Document) or not names or any(map(default_storage.exists, names))


def _bucket() -> str:
    parts = [settings.UPLOAD_OPTIONS.get(name) for name in ("bucket_name", "location")]
    return " ".join(map(str, filter(None, [settings.UPLOAD_STORAGE, *parts])))


def _stays_in(was: str, now: Path, id_in: Callable[[Path], str], store: Store) -> bool:
    with suppress(OSError):  # another machine's path, or another user's
        is_same = now.exists() and now.samefile(was)
        return not is_same and id_in(Path(was)) == store.ledger_id
    return False


def _elsewhere(what: str, was: str, now: Path, setting: str) -> str:
    return (
        f"This store's {what} is {was}, not {now}. Check {setting}. If you are moving it, rename "
        "or remove the old one."
    )


def _ledger_id_in(folder: Path) -> str:
    return ledger.read_head(folder).ledger_id


def _mark_in(folder: Path) -> str:
    mark = folder / _MARK
    return mark.read_text(errors="replace").strip() if mark.exists() else ""
