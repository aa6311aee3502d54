"""The text of shapes, charts and diagrams, which all Office programs store alike."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from xml.etree.ElementTree import Element

from knowledge.parsers.archive import TRUE, attribute
from knowledge.parsers.number_formats import show_number
from knowledge.parsers.office.equations import equation_text
from knowledge.parsers.office.package import Package
from knowledge.parsers.outline import Block
from knowledge.parsers.prose import with_address
from knowledge.parsers.runs import join_runs, run
from knowledge.parsers.symbols import in_font


def drawing_blocks(body: Element, targets: Mapping[str, str] | None = None) -> list[Block]:
    lines = []
    numbers: Counter[str] = Counter()
    for paragraph in body.iter("p"):
        links = groupby(paragraph, key=lambda each: attribute(each, "rPr/hlinkClick", "rid"))
        text = "".join(
            with_address(join_runs(map(_run_text, runs)), targets.get(link, "") if targets else "")
            for link, runs in links
        ).strip()
        level = attribute(paragraph, "pPr", "lvl") or "0"
        if text and (numbering := paragraph.find("pPr/buAutoNum")) is not None:
            text = f"{int(numbering.get('startAt', 1)) + numbers[level]}. {text}"
            numbers[level] += 1
        elif text:
            numbers[level] = 0
        lines.append(text)
    return [Block("\n".join(filter(None, lines)))] if any(lines) else []


def graphic_blocks(graphic: Element, package: Package, targets: Mapping[str, str]) -> list[Block]:
    """The text of a chart or of a SmartArt diagram, each of which has a part of its own."""
    if (chart := targets.get(attribute(graphic, "chart", "rid"), "")) in package:
        return [Block("\n".join(_chart_lines(package.xml(chart))))]
    if (diagram := targets.get(attribute(graphic, "relIds", "dm"), "")) in package:
        return drawing_blocks(package.xml(diagram))
    return []


def is_hidden_shape(element: Element) -> bool:
    if "visibility:hidden" in element.get("style", "").replace(" ", ""):  # Word's old shapes
        return True
    # Its settings are a child of its own, or of a child with a name such as nvSpPr.
    holders = (element, *(child for child in element if child.tag.startswith("nv")))
    settings = (each for holder in holders for each in holder if each.tag in ("cNvPr", "docPr"))
    return any(each.get("hidden") in TRUE for each in settings)


def _run_text(element: Element) -> str:
    if element.tag == "br":
        return "\n"
    if (equation := element.find(".//oMath")) is not None:
        return equation_text(equation)
    text = "".join(text.text or "" for text in element.iter("t"))
    # The font for signs applies only to the private range.
    font = attribute(element, "rPr/latin", "typeface")
    signs = attribute(element, "rPr/sym", "typeface") or font
    return run(
        re.sub("[\uf020-\uf0ff]", lambda found: in_font(found[0], signs), text),
        font=font,
        is_struck=attribute(element, "rPr", "strike") in ("sngStrike", "dblStrike"),
        is_raised=float(attribute(element, "rPr", "baseline").rstrip("%") or 0) > 0,
    )


def _chart_lines(chart: Element) -> Iterator[str]:
    for title in chart.iter("title"):
        yield from (block.text for block in drawing_blocks(title))
    rows: dict[tuple[str, str], list[str]] = {}
    for series in chart.iter("ser"):
        name = series.findtext("tx//v")
        categories = _points(series, "cat") or _points(series, "xVal")
        for index, value in (_points(series, "val") or _points(series, "yVal")).items():
            fields = rows.setdefault((index, categories.get(index, "")), [])
            fields.append(f"{name}: {value}" if name else value)
    for (_, category), fields in rows.items():
        yield "; ".join(filter(None, (category, *fields)))


def _points(series: Element, axis: str) -> dict[str, str]:
    code = series.findtext(f"{axis}//formatCode")
    points: dict[str, str] = {}
    for point in series.iterfind(f"{axis}//pt"):
        index, value = point.get("idx", ""), point.findtext("v", "")
        if code and value.removeprefix("-").replace(".", "", 1).isdecimal():
            value = show_number(float(value), code)
        # Categories can have several levels, the innermost first.
        points[index] = f"{value} {points.get(index, '')}".strip()
    return points
