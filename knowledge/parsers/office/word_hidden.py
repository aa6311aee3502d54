"""Takes out of a Word document what its author hid, or deleted with changes tracked."""

from xml.etree.ElementTree import Element

from knowledge.parsers import hidden
from knowledge.parsers.office.drawings import is_hidden_shape
from knowledge.parsers.office.word_styles import Styles, is_on


def take_out_hidden(root: Element, styles: Styles) -> list[str]:
    # A text box's paragraphs come after the one that holds it, so each run ends with its own.
    paragraphs = {run: paragraph for paragraph in root.iter("p") for run in paragraph.iter("r")}

    def kind_of(element: Element) -> str:
        match element.tag:
            case "del" | "moveFrom":
                return hidden.DELETIONS
            case "tr" if element.find("trPr/del") is not None:
                return hidden.DELETIONS
            case "tc" if element.find("tcPr/cellDel") is not None:
                return hidden.DELETIONS
            case "tr" if is_on(element, "trPr/hidden"):
                return hidden.TEXT
            case "r" if styles.has(element, paragraphs.get(element, root), "vanish"):
                return hidden.TEXT
        return hidden.SHAPES if is_hidden_shape(element) else ""

    return hidden.take_out(root, kind_of)
