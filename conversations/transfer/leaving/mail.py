"""An answer as HTML to paste into mail or Word. It takes the font of where it is pasted.

It has old attributes and no styles: browsers put the clipboard under the page's security policy.
"""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from conversations.transfer.leaving.blocks import (
    Block,
    Code,
    Listing,
    Paragraph,
    Quote,
    Span,
    Table,
    is_right_to_left,
)


def html_of(blocks: Sequence[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    direction = ' dir="rtl"' * is_right_to_left(block)
    match block:
        case Paragraph(spans, heading):
            tag = f"h{heading}" if heading else "p"
            return f"<{tag}{direction}>{_line(spans)}</{tag}>"
        case Code(text):
            return f'<pre dir="ltr">{escape(text)}</pre>'
        case Quote(blocks):
            return f"<blockquote{direction}>{html_of(blocks)}</blockquote>"
        case Listing(items, None):
            return f"<ul{direction}>{''.join(map(_item, items))}</ul>"
        case Listing(items, start):
            return f'<ol start="{start}"{direction}>{"".join(map(_item, items))}</ol>'
        case Table([head, *body]):
            rows = "".join(_row(row, "td", direction) for row in body)
            return (
                f'<table border="1" cellspacing="0" cellpadding="6" rules="all"{direction}>'
                f"<thead>{_row(head, 'th', direction)}</thead><tbody>{rows}</tbody></table>"
            )
    return "<hr>"


def _item(blocks: Sequence[Block]) -> str:
    match blocks:
        case [Paragraph(spans, heading=0), *rest]:
            return f"<li>{_line(spans)}{html_of(rest)}</li>"
    return f"<li>{html_of(blocks)}</li>"


def _row(cells: Sequence[Paragraph], tag: str, direction: str) -> str:
    start = "right" if direction else "left"
    written = (
        f'<{tag} align="{cell.alignment or start}" valign="top">{_line(cell.spans)}</{tag}>'
        for cell in cells
    )
    return f"<tr>{''.join(written)}</tr>"


def _line(spans: Sequence[Span]) -> str:
    line = ""
    for link, linked in groupby(spans, lambda span: span.link):
        text = "".join(map(_span, linked))
        line += f'<a href="{escape(link)}">{text}</a>' if link else text
    return line


def _span(span: Span) -> str:
    text = escape(span.text).replace("\n", "<br>")
    for tag in sorted(span.styles):
        text = f"<{tag}>{text}</{tag}>"
    return text
