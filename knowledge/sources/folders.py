"""Finds the files under the paths given to `ragchat ingest`, and names them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

# Hidden files, Office's lock files, and what file managers leave behind. The page uses it too.
CLUTTER = r"^(\.|~\$|(__MACOSX|Thumbs\.db|desktop\.ini)$)"


def files_under(path: Path) -> Iterator[tuple[str, Path]]:
    """A file in a folder is named by its path, from the folder's own name down.

    A folder that cannot be listed is given as if it were a file, so that opening it fails aloud.
    """
    if not path.is_dir():
        yield path.name, path
        return
    top = Path(os.path.abspath(path)).name  # noqa: PTH100 (a link keeps its own name)
    unlisted: list[OSError] = []
    for folder, subfolders, names in os.walk(path, onerror=unlisted.append):
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not _is_clutter(name) and Path(folder, name).resolve() != settings.DATA_DIR
        )
        for name in sorted(names):
            file = Path(folder, name)
            if not _is_clutter(name) and file.is_file():
                yield (top / file.relative_to(path)).as_posix(), file
    for error in unlisted:
        yield error.filename, Path(error.filename)


def _is_clutter(name: str) -> bool:
    return re.match(CLUTTER, name) is not None
