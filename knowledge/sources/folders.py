"""Finds the files under a folder of the server, and names them."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from django.conf import settings

from knowledge.sources.listing import Entry, Listing, Unreachable, open_bytes

# Hidden files, Office's lock files, and what file managers leave behind. The page uses it too.
CLUTTER = r"^(\.|~\$|(__MACOSX|Thumbs\.db|desktop\.ini)$)"


def files_under(path: Path) -> Iterator[tuple[str, Path]]:
    """A file in a folder is named by its path, from the folder's own name down.

    A folder that cannot be listed is given as if it were a file, so that opening it fails aloud.
    """
    if not path.is_dir():
        yield path.name, path
        return
    yield from _walk(path, Listing())


def _walk(path: Path, listing: Listing) -> Iterator[tuple[str, Path]]:
    """Notes in `listing` the folders that are empty, or only links."""
    top = Path(os.path.abspath(path)).name  # noqa: PTH100 (a link keeps its own name)

    def name_of(file: Path) -> str:
        return (top / file.relative_to(path)).as_posix()

    unlisted: list[OSError] = []
    for folder, subfolders, names in os.walk(path, onerror=unlisted.append):
        if not (subfolders or names):
            listing.empty_folders.append(name_of(Path(folder)))
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not is_clutter(name) and Path(folder, name).resolve() != settings.DATA_DIR
        )
        for link in filter(os.path.islink, (Path(folder, name) for name in subfolders)):
            listing.skipped[name_of(link)] = "It is a link to a folder, which is not followed."
        for file in (Path(folder, name) for name in sorted(names) if not is_clutter(name)):
            if _may_be_a_file(file):
                yield name_of(file), file
    for error in unlisted:
        yield error.filename, Path(error.filename)


def _may_be_a_file(path: Path) -> bool:
    """Not a pipe, or a link to nothing."""
    try:
        return stat.S_ISREG(path.stat().st_mode)
    except OSError as error:
        return error.errno not in (errno.ENOENT, errno.ELOOP)


def allowed_folder(place: str) -> Path:
    """With its links followed. Raises Unreachable if that leads outside the operator's roots."""
    folder = Path(place).resolve()
    if not any(folder.is_relative_to(root.resolve()) for root in settings.SOURCE_ROOTS):
        raise Unreachable("This folder is not under any that RAGCHAT_SOURCE_ROOTS allows.")
    return folder


def list_folder(folder: Path, is_confined: bool) -> Listing:
    """If it `is_confined`, no link is followed out of it, or into ragchat's own folders."""
    if not folder.is_dir():
        raise Unreachable("The folder is not there. Is its drive mounted?")
    listing = Listing()
    for name, file in _walk(folder, listing):
        try:
            found = file.stat()
            if stat.S_ISDIR(found.st_mode):
                raise PermissionError(errno.EACCES, "A folder could not be listed")
        except OSError as error:
            listing.problems[name] = listing.incomplete = f"{error.strerror}."
            continue
        stamp = f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
        opener = partial(_open_within, folder) if is_confined else open_bytes
        listing.entries.append(Entry(name, stamp, found.st_size, partial(opener, file)))
    return listing


@contextmanager
def _open_within(folder: Path, file: Path) -> Iterator[IO[bytes]]:
    """It is judged once it is open, since a link can be changed at any moment."""
    with file.open("rb") as opened:
        real = file.resolve()
        is_own = any(real.is_relative_to(own) for own in (settings.DATA_DIR, settings.LEDGER_DIR))
        is_same = os.path.samestat(os.fstat(opened.fileno()), real.lstat())
        if is_own or not (is_same and real.is_relative_to(folder)):
            raise Unreachable("It is a link that leads out of the folder.")
        yield opened


def is_clutter(name: str) -> bool:
    return re.match(CLUTTER, name) is not None
