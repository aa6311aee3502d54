"""Removes what surrounds a web page's content."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser, LexborNode

_UNSEEN_TAGS = {"script", "style", "template", "svg", "iframe", "select", "del", "rt", "rp"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
# These are hidden only until the reader clicks.
_FOLDED = re.compile(r"accordion|collaps|answer|panel|faq|tab-|until-found", re.IGNORECASE)
_NAVIGATION_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"}
_NAVIGATION_NAME = re.compile(
    r"(?<![a-z])(?:(?:top|main|side|sub)?(?:nav|menu)(?:bar|box|igation)?|sidebar|breadcrumbs?"
    r"|header|footer|toc|pagination|share|social|related|catlinks|dropdown)(?![a-z])"
)
_NEVER_CONTENT = re.compile(
    r"(?:cookie|consent)[-_]?(?:banner|bar|notice|popup)|editsection|headerlink|skip[-_]?(?:to|link)"
)


def remove_unseen(page: LexborHTMLParser) -> None:
    if page.body:
        _remove(page.body, _is_unseen)


def main_content(page: LexborHTMLParser) -> LexborNode | None:
    if page.body is None:
        return None
    mains = page.css("main") or page.css("[role=main]")
    root = mains[0] if len(mains) == 1 and mains[0].text(strip=True) else page.body
    length = len(root.text(strip=True))
    _remove(root, lambda node: _is_navigation(node, length))
    return root


def _remove(root: LexborNode, is_unwanted: Callable[[LexborNode], bool]) -> None:
    waiting = list(root.iter())
    while waiting:
        node = waiting.pop()
        if not node.is_element_node:
            continue
        if is_unwanted(node):
            node.decompose()
        else:
            waiting += node.iter()


def _is_unseen(node: LexborNode) -> bool:
    if node.tag in _UNSEEN_TAGS:
        return True
    attributes = node.attributes
    if "hidden" not in attributes and not _HIDING_STYLE.search(attributes.get("style") or ""):
        return False
    return not any(_FOLDED.search(value or "") for value in attributes.values())


def _is_navigation(node: LexborNode, page_length: int) -> bool:
    attributes = node.attributes
    names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}".lower()
    if node.tag in ("nav", "noscript") or attributes.get("role") in _NAVIGATION_ROLES:
        # An unclosed tag can leave the whole page inside its menu.
        return not node.css_first("h1") or _share_of_links(node) > 0.5
    if _NEVER_CONTENT.search(names):
        return len(node.text(strip=True)) < page_length / 2 or _share_of_links(node) > 0.5
    if node.tag not in ("header", "footer", "aside") and not _NAVIGATION_NAME.search(names):
        return False
    if node.css_first("h1, main, article") or node.tag in ("tr", "td", "th", "a", "span"):
        return False
    is_footer = node.tag == "footer" or attributes.get("id") == "footer"
    return _share_of_links(node) > 0.5 or (is_footer and not _is_inside_content(node))


def _share_of_links(node: LexborNode) -> float:
    linked = sum(len(link.text(strip=True)) for link in node.css("a[href]"))
    return linked / max(1, len(node.text(strip=True)))


def _is_inside_content(node: LexborNode) -> bool:
    parent = node.parent
    while parent and parent.tag not in ("article", "main", "section", "blockquote", "figure"):
        parent = parent.parent
    return parent is not None
