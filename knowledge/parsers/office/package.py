"""The parts of an Office Open XML file, and how they point to each other."""

import posixpath
from functools import cache
from xml.etree.ElementTree import Element

from knowledge.parsers.archive import Archive, resolve
from knowledge.parsers.outline import real_title
from knowledge.parsers.types import damaged


class Package(Archive):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._links = cache(self._read_links)  # Each reading counts against the limits.
        if not (documents := self.related("", "officeDocument")):
            raise damaged()
        self.main = documents[0]

    def title(self) -> str:
        return real_title(self.related_xml("", "core-properties").findtext("title", ""))

    def targets(self, part: str) -> dict[str, str]:
        """The parts and outside addresses that a part refers to, by their ids."""
        return {link.get("Id", ""): _target(part, link) for link in self._links(part)}

    def related(self, part: str, kind: str) -> list[str]:
        links = (link for link in self._links(part) if link.get("Type", "").endswith(f"/{kind}"))
        return [target for link in links if (target := _target(part, link)) in self]

    def related_xml(self, part: str, kind: str) -> Element:
        """An empty element stands in for a part that the file does not have."""
        parts = self.related(part, kind)
        return self.xml(parts[0]) if parts else Element(kind)

    def _read_links(self, part: str) -> list[Element]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return list(self.xml(listing)) if listing in self else []


def _target(part: str, link: Element) -> str:
    target = link.get("Target", "")
    return target if link.get("TargetMode") == "External" else resolve(part, target)
