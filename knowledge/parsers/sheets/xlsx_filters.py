"""The filters of an Excel sheet and of its tables."""

from xml.etree.ElementTree import Element

from knowledge.parsers.archive import TRUE
from knowledge.parsers.sheets import filters
from knowledge.parsers.sheets.workbook import Merge


def read_filter(element: Element, area: Merge | None) -> filters.Filter:
    if area is None:
        return filters.Filter(range(0), {})
    columns = [column for column in element.iterfind("filterColumn") if len(column)]
    tests = {area.left + int(column.get("colId", 0)): _test(column[0]) for column in columns}
    return filters.Filter(range(area.top + 1, area.bottom), tests)


def _test(rule: Element) -> filters.Test:
    if rule.tag == "filters":
        shown = {" ".join(each.get("val", "").casefold().split()) for each in rule.iter("filter")}
        shown |= {""} if rule.get("blank") in TRUE else set()
        return lambda value: value.text.casefold() in shown
    if rule.tag == "customFilters":
        tests = [filters.comparing(e.get("operator", "equal"), e.get("val", "")) for e in rule]
        return filters.joined(tests, needs_all=rule.get("and") in TRUE)
    return filters.unknown
