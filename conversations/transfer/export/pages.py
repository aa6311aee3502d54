"""The readable half of an export: pages that need no server, script or network.

Rows are escaped here, since rendering a template for each is too slow.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from html import escape
from itertools import chain, groupby, pairwise

from django.template.loader import render_to_string
from django.utils.html import format_html

from conversations.history.markdown import render_answer
from conversations.transfer.export.paging import Row, Table, in_batches, pages_of
from conversations.transfer.export.tables import CONVERSATIONS, TABLES, TURNS, pages_of_turns
from ragchat.accounts.models import User

TURNS_A_PAGE = 200
_END = "</main></body></html>\n"
_UNTITLED = "Untitled"


def index_page(user: User, began: datetime, counts: Mapping[str, int]) -> Iterator[str]:
    yield _start(f"What ragchat holds on {user.username}", home="")
    tables = [(table, counts[table.name]) for table in TABLES]
    context = {"began": _moment(began), "tables": tables, "turns": counts[TURNS.name]}
    yield render_to_string("export/index.html", context) + _END


def table_page(table: Table, user: User) -> Iterator[str]:
    yield _start(table.title, home="../index.html")
    describe = _conversation_link if table is CONVERSATIONS else _value
    for rows in pages_of(table, user):
        yield "".join(f"<article>{describe(row)}</article>\n" for row in rows)
    yield _END


def conversation_pages(user: User) -> Iterator[tuple[str, Iterable[str]]]:
    """A long conversation takes several pages, since a browser could not open it as one."""
    pairs = chain.from_iterable(pages_of_turns(user))
    for conversation, its_pairs in groupby(pairs, key=lambda pair: pair[0]):
        batches = in_batches((turn for _, turn in its_pairs), TURNS_A_PAGE)
        for number, (turns, following) in enumerate(pairwise(chain(batches, [[]])), 1):
            page = _conversation_page(conversation, number, turns, bool(following))
            yield f"pages/{_page_name(conversation, number)}", page


def _conversation_page(
    conversation: Row, number: int, turns: list[Row], has_more: bool
) -> Iterator[str]:
    yield _start(conversation["title"] or _UNTITLED, home="../../index.html")
    if number > 1:
        yield _link(f"../{_page_name(conversation, number - 1)}", "Earlier messages")
    elif summary := conversation["summary"]:
        yield format_html(
            '<article><h2>Summary <mark>Written by AI</mark></h2><p class="said">{}</p></article>',
            summary["text"],
        )
    yield "".join(map(_turn, turns))
    if has_more:
        yield _link(f"../{_page_name(conversation, number + 1)}", "Later messages")
    yield _END


def _turn(turn: Row) -> str:
    about = [f"#{turn['number']}", _moment(turn["created_at"])]
    if turn["parent"] and turn["parent_number"] != turn["number"] - 1:
        about.append(f"follows #{turn['parent_number']}")
    if turn["off_branch"]:
        about.append("on another branch")
    if turn["model"]:
        about.append(turn["model"])
    if turn["outdated"]:
        about.append("out of date")
    if turn["status"] != "complete":
        about.append(turn["status"])
    if turn["ai_generated"]:
        opening = '<article data-ai-generated="true"><h2>ragchat <mark>Written by AI</mark>'
        said = f'<div dir="auto">{render_answer(turn["content"], (), turn["doubts"])}</div>'
    else:
        opening = '<article class="question"><h2>Question'
        said = format_html('<p class="said" dir="auto">{}</p>', turn["content"])
    parts = _value({name: turn[name] for name in ("notice", *(p.name for p in TURNS.parts))})
    details = parts and f"<details><summary>Sources and details</summary>{parts}</details>"
    heading = f"{opening} <small>{escape(' · '.join(about))}</small></h2>"
    return f"{heading}{said}{details}</article>\n"


def _conversation_link(conversation: Row) -> str:
    title = conversation["title"] or _UNTITLED
    has_turns = conversation["head"] is not None
    name = _link(_page_name(conversation, 1), title) if has_turns else f"<p>{escape(title)}</p>"
    return f"{name}<small>Last used {_moment(conversation['updated_at'])}</small>"


def _value(value: object) -> str:
    """Any row, or part of one, as escaped HTML. What is empty is left out."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case datetime():
            return _moment(value)
        case list():
            return "".join(f'<div class="item">{_value(item)}</div>' for item in value)
        case dict():
            shown = ((name.replace("_", " "), _value(inner)) for name, inner in value.items())
            terms = "".join(f"<dt>{escape(name)}</dt><dd>{it}</dd>" for name, it in shown if it)
            return terms and f"<dl>{terms}</dl>"
    return escape(str(value))


def _start(title: str, home: str) -> str:
    return render_to_string("export/start.html", {"title": title, "home": home})


def _link(address: str, text: str) -> str:
    return format_html('<p><a href="{}" dir="auto">{}</a></p>', address, text)


def _page_name(conversation: Row, number: int) -> str:
    return f"conversations/{conversation['id']}-{number}.html"


def _moment(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"
