"""PowerPoint files from before 2007: each slide is a page, followed by its speaker notes."""

from dataclasses import replace

from knowledge.parsers.office import legacy
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.types import Parsed, Section

_UNCHECKED = "whatever an old PowerPoint file keeps besides its slides"
_LIMITS = (
    "In an old PowerPoint file, charts are not read, tables may lose their columns, and hidden "
    "shapes may be read. Save it as .pptx to avoid that."
)


def parse(data: bytes) -> Parsed:
    reader = legacy.Reader(data, "ppt")
    reader.warnings.append(_LIMITS)
    sections: list[Section] = []
    for page, slide in enumerate(reader.sections, 1):
        if slide.get("hidden"):
            reader.hidden.append(f"hidden slide {page}")
            continue
        notes = reader.blocks(slide.get("speaker_notes") or [])
        blocks = list(reader.blocks(slide["elements"]))
        blocks += (Block(f"Speaker notes: {note.text}") for note in notes if note.text)
        sections += to_sections(replace(block, page=page) for block in blocks)
    reader.hidden.append(_UNCHECKED)
    return reader.parsed(tuple(sections))
