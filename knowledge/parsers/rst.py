"""reStructuredText, turned into HTML by docutils and read as that."""

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree

from knowledge.parsers.decoding import decode, tidy
from knowledge.parsers.hidden import COMMENTS
from knowledge.parsers.html import all_blocks
from knowledge.parsers.outline import to_sections
from knowledge.parsers.types import Parsed

_SETTINGS = {
    # A document must not reach the server's files, or the network.
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "embed_stylesheet": False,
    "report_level": 5,
    "halt_level": 5,
    "traceback": True,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "math_output": "LaTeX",
    "line_length_limit": 2**30,
    "output_encoding": "unicode",
}
_ERROR = 3
_AS_WRITTEN = "Some markup was kept as it was written. Files that it includes were not read."


def parse(data: bytes) -> Parsed:
    tree = publish_doctree(tidy(decode(data)), settings_overrides=_SETTINGS)
    hidden = [COMMENTS] * any(comment.astext() for comment in tree.findall(nodes.comment))
    for image in tree.findall(nodes.image):
        image.attributes.pop("loading", None)  # which can ask for the file to be embedded
        image["alt"] = image.get("alt", "")
    warning = ""
    # What docutils does not know, such as Sphinx's directives, is kept only in its complaint.
    for complaint in list(tree.findall(nodes.system_message)):
        source = [
            block
            for block in complaint.findall(nodes.literal_block)
            if complaint["level"] >= _ERROR or block.astext().startswith("..")
        ]
        warning = _AS_WRITTEN if source else warning
        complaint.parent.replace(complaint, source)
    page = publish_from_doctree(tree, writer="html5", settings_overrides=_SETTINGS)
    blocks = all_blocks(page, [])
    title = blocks[0].text if blocks and blocks[0].level else ""
    return Parsed(to_sections(blocks), title, warning, tuple(hidden))
