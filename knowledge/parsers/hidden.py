"""What an author hid or deleted: its names, and how it is taken out of a tree of XML."""

from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element

TEXT = "hidden text"
SHAPES = "hidden shapes"
DELETIONS = "tracked deletions"
COMMENTS = "comments"

_MOST_NAMED = 10


def take_out(root: Element, kind_of: Callable[[Element], str]) -> list[str]:
    """Empties each element to which `kind_of` gives a name. Returns those that held something."""
    kinds = []
    waiting = list(root)[::-1]
    while waiting:
        element = waiting.pop()
        if not (kind := kind_of(element)):
            waiting += reversed(element)
            continue
        if has_content(element):
            kinds.append(kind)
        tail = element.tail
        element.clear()
        element.tag, element.tail = "taken-out", tail
    return kinds


def has_content(element: Element) -> bool:
    pictures = ("graphicData", "blip", "imagedata", "image")
    return any(map(str.strip, element.itertext())) or any(e.tag in pictures for e in element.iter())


def notice(hidden: Sequence[str]) -> str:
    named = list(hidden[:_MOST_NAMED])
    if len(hidden) > _MOST_NAMED:
        named.append(f"and {len(hidden) - _MOST_NAMED} more")
    return f"Left out: {', '.join(named)}." if named else ""
