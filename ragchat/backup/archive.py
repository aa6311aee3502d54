"""The backup's file: a zip of a manifest, the tables and the uploads. See docs/backup.md."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import TypeAdapter, ValidationError

from ragchat.base.errors import Refusal

FORMAT = 1
_MANIFEST = "manifest.json"
_UPLOAD_NAME = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: int


@dataclass(frozen=True)
class Manifest:
    format: int
    release: str
    made_at: str
    key_fingerprint: str
    ledger_id: str
    migrations: list[str]  # as app.name
    tables: dict[str, Table]  # by label, such as accounts.User
    uploads: list[str]


def table_member(label: str) -> str:
    return f"tables/{label}.jsonl"


def upload_member(name: str) -> str:
    return f"uploads/{name}"


def write_manifest(archive: ZipFile, manifest: Manifest) -> None:
    archive.writestr(_MANIFEST, json.dumps(asdict(manifest), indent=1))


@contextmanager
def open_backup(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Reads all of it first, so that damage is found before anything is changed."""
    with reading(path):
        archive = ZipFile(path)
    with archive:
        with reading(path):
            manifest = _read_manifest(archive)
            _check_members(archive, manifest)
        yield archive, manifest


def manifest_of(path: Path) -> Manifest | None:
    """None if it is no backup that this release can read."""
    with suppress(Refusal), reading(path), ZipFile(path) as archive:
        return _read_manifest(archive)
    return None


def from_a_newer_release(release: str) -> Refusal:
    return Refusal(
        f"This backup is from a newer release of ragchat ({release}). Upgrade, then restore it."
    )


@contextmanager
def reading(path: Path | str | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror or error}.") from None
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,  # zipfile's word for an unknown method or a password
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise Refusal(f"{path} is damaged, or is not a backup of ragchat: {error}.") from None


def _read_manifest(archive: ZipFile) -> Manifest:
    fields = json.loads(archive.read(_MANIFEST))
    if fields["format"] > FORMAT:
        raise from_a_newer_release(fields["release"])
    if datetime.fromisoformat(fields["made_at"]).utcoffset() != timedelta(0):
        raise ValueError("its manifest has a wrong made_at")
    try:
        return TypeAdapter(Manifest).validate_python(fields)
    except ValidationError as error:
        raise ValueError(f"its manifest has a wrong {error.errors()[0]['loc'][0]}") from None


def _check_members(archive: ZipFile, manifest: Manifest) -> None:
    if not all(map(_UPLOAD_NAME.fullmatch, manifest.uploads)):
        raise ValueError("an upload has a name that ragchat does not give")
    for member in [*map(table_member, manifest.tables), *map(upload_member, manifest.uploads)]:
        with archive.open(member) as content:
            while content.read(2**20):  # the checksum is compared at the end
                pass
