"""Finds the files under the paths given to `ragchat ingest`, and names them."""

import os
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings


def files_under(path: Path) -> Iterator[tuple[str, Path]]:
    """A file in a folder is named from that folder down, so that namesakes stay apart."""
    if not path.is_dir():
        yield path.name, path
        return
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not _is_clutter(name) and Path(folder, name).resolve() != settings.DATA_DIR
        )
        for name in sorted(names):
            file = Path(folder, name)
            if not _is_clutter(name) and file.is_file():
                yield file.relative_to(path).as_posix(), file


def _is_clutter(name: str) -> bool:
    """Hidden files, Office's lock files, and what file managers leave behind."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
