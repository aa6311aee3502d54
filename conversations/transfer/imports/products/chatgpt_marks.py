"""The marks in ChatGPT's answers, which its own page turns into links, names and formulas."""

import re
from collections import Counter
from collections.abc import Iterator

from conversations.transfer.imports.json_list import value_in
from conversations.transfer.imports.products.chats import LeftOut
from conversations.transfer.imports.products.fields import at, list_at, objects_at, text_at
from conversations.transfer.imports.products.markup import (
    Room,
    attributes_in,
    citation,
    link,
    outside_code,
    titled,
    with_formulas,
)
from ragchat.base.text import clean_text

_MARK = re.compile(
    r"( ?)(\ue200([^\ue200\ue201]*+)\ue201|【\d+(?::\d+)?†[^【】]{0,200}】)|[\ue200-\ue206]"
)
_WRITING_OPENS = r'^:::\w+\{(?P<opens>(?:"[^"\n]*+"|[^"}\n])*+)\}[ \t]*+'
_WRITING = outside_code(rf"{_WRITING_OPENS}|:::[ \t]*+$")
_TAG = outside_code(
    r"<(?P<tag>Cite|FileCite|Entity)\s(?P<given>[^<>]*+)(?<=/)>"
    r"|<WritingBlock(?P<block>[^<>]*+)>(?P<body>(?s:.*?))(?:</WritingBlock>|\Z)"
)
_MADE_FILE = outside_code(r"!?\[(?P<label>[^\[\]\n]*+)\]\(sandbox:[^()\s]*+\)")


def without_marks(text: str, metadata: object, left_out: Counter[str]) -> str:
    # Newer answers list their references by mark, and older ones by place.
    listed = objects_at(metadata, "content_references")
    marked = {text_at(each, "matched_text"): each for each in listed}
    placed = {
        each["start_ix"]: citation(_links(each.get("metadata")))
        for each in objects_at(metadata, "citations")
        if isinstance(each.get("start_ix"), int)
    }
    searched = dict(_search_results(metadata))
    room, known = Room(text), dict[str, str]()

    def worded(found: re.Match[str]) -> str:
        if not (mark := found[2]):
            return ""
        kind, *given = (found[3] or "cite").split("\ue202")
        if mark not in known and room.is_left:
            results = (searched.get(each, "") for each in given if kind == "cite")
            known[mark] = _words(kind, given, marked.get(mark)) or citation(results)
        words = room.fitted(known.get(mark) or placed.get(found.start(2), ""))
        if kind.endswith("cite"):
            left_out[LeftOut.CITATIONS] += not words
            return words
        left_out[LeftOut.WIDGETS] += not words
        return found[1] + words if words else ""

    def unlinked(found: re.Match[str]) -> str:
        left_out[LeftOut.FILES] += not found["code"]
        return found["code"] or f"{found['label']} (not imported)"

    text = _MADE_FILE.sub(unlinked, clean_text(_MARK.sub(worded, _untagged(text, metadata))))
    return with_formulas(_without_writing_fences(text))


def _untagged(text: str, metadata: object) -> str:
    """The newest answers have tags in place of marks."""
    seen = set()

    def untagged(found: re.Match[str]) -> str:
        given = attributes_in(found["given"] or found["block"] or "")
        if found["tag"] == "Entity":
            return given.get("value", "")
        if found["tag"]:
            return "\ue202".join(["\ue200cite", *re.findall(r"turn\w+", found["given"])]) + "\ue201"
        if found["code"] or (its_id := given.get("id", "")) in seen:
            return found["code"] or found["body"]
        seen.add(its_id)
        # What the person changed in it is only in the metadata.
        return text_at(metadata, "writing_blocks", its_id, "content") or found["body"]

    return _TAG.sub(untagged, text)


def _search_results(metadata: object) -> Iterator[tuple[str, str]]:
    for group in objects_at(metadata, "search_result_groups"):
        for each in objects_at(group, "entries"):
            match each.get("ref_id"):
                case {"turn_index": int(turn), "ref_type": str(kind), "ref_index": int(number)}:
                    address = text_at(each, "url")
                    yield f"turn{turn}{kind}{number}", link(text_at(each, "title"), address)


def _links(reference: object) -> Iterator[str]:
    items = list_at(reference, "items") or list_at(reference, "fallback_items")
    for each in items or [at(reference, "item") or reference]:
        label = text_at(each, "attribution") or text_at(each, "title") or text_at(each, "name")
        yield link(label, text_at(each, "url"))
        for more in objects_at(each, "supporting_websites"):
            yield link(text_at(more, "attribution"), text_at(more, "url"))


def _words(kind: str, given: list[str], reference: object) -> str:
    """Empty for what was only drawn, such as a map or a row of pictures."""
    if kind.endswith("cite"):
        return citation(_links(reference))
    label = next(iter(given), "")
    value = value_in(label)
    if kind.endswith("entity"):
        return _name(value)
    if kind == "genui":
        return "\n\n".join(rf"\[{each}\]" for each in _formulas(value, reference) if each)
    if kind == "products":
        return ", ".join(filter(None, map(_name, list_at(value, "selections"))))
    if len(given) > 1 and kind in ("url", "link", "link_title", "video", "navlist"):
        address = given[1] if "://" in given[1] else text_at(reference, "item", "url")
        return link(label, address or text_at(reference, "url"))
    return link("", label) if kind == "url" else ""


def _name(entity: object) -> str:
    match entity:
        case [_, str(name), *_]:
            return name
    return ""


def _formulas(widgets: object, reference: object) -> list[str]:
    if not isinstance(widgets, dict):
        widgets = {text_at(reference, "data", "widget_type"): at(reference, "data")}
    return [text_at(each, "content") for name, each in widgets.items() if name.startswith("math")]


def _without_writing_fences(text: str) -> str:
    is_open = False

    def unfenced(found: re.Match[str]) -> str:
        nonlocal is_open
        if found["code"] or not (is_open or found["opens"] is not None):
            return found[0]
        is_open = found["opens"] is not None
        given = attributes_in(found["opens"] or "")
        heads = {"": "title", "To: ": "recipient", "Subject: ": "subject"}
        return "".join(titled(lead + given[k], "") for lead, k in heads.items() if given.get(k))

    return _WRITING.sub(unfenced, text)
